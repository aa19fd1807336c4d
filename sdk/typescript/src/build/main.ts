/** The `cubby-sdk` command. */

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { parseArgs } from "node:util";

import { bundle } from "./bundle.js";
import { snapshot } from "./snapshot.js";

const USAGE = `Usage: cubby-sdk build [ENTRY] [--out FILE]

Builds the plugin of the package in this folder. ENTRY is src/plugin.ts, and FILE is dist/NAME.wasm.`;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { out: { type: "string", short: "o" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) return console.log(USAGE);
  const [command, entry = "src/plugin.ts", ...rest] = positionals;
  if (command !== "build" || rest.length > 0) throw new Error(USAGE);

  // TextDecoder drops a byte order mark, as npm does.
  const { name = "plugin", version = "0.0.0" } = JSON.parse(
    new TextDecoder().decode(await readFile("package.json")),
  );
  const out = values.out ?? join("dist", `${basename(name)}.wasm`);
  const component = await snapshot(await bundle(entry, version));
  // A server that watches the file never sees half of it.
  await mkdir(dirname(out), { recursive: true });
  await writeFile(`${out}.part`, component);
  await rename(`${out}.part`, out);
  console.error(`Built ${out} (${(component.length / 1e6).toFixed(1)} MB)`);
}

try {
  await main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
