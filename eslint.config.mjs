import { createRequire } from "node:module";
import { join } from "node:path";

// The tools are installed with the tests' other packages.
const require = createRequire(new URL("tests/", import.meta.url));
const { defineConfig, includeIgnoreFile } = require("eslint/config");

export default defineConfig(
  includeIgnoreFile(join(import.meta.dirname, ".gitignore")),
  require("@eslint/js").configs.recommended,
  { files: ["**/*.{js,mjs}"], ignores: ["host/ui/**"], languageOptions: { globals: require("globals").nodeBuiltin } },
  { files: ["host/ui/*.js"], languageOptions: { globals: require("globals").browser } },
  { files: ["**/*.{ts,mts}"], extends: [require("typescript-eslint").configs.recommended] },
);
