// Module hooks that let Node 20 run the SDK's TypeScript sources.
import { readFile } from "node:fs/promises";

import { transform } from "esbuild";

export function resolve(specifier, context, next) {
  const isSource = context.parentURL?.endsWith(".ts") && specifier.startsWith(".");
  return next(isSource ? specifier.replace(/\.js$/, ".ts") : specifier, context);
}

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { code } = await transform(await readFile(new URL(url)), { loader: "ts", target: "node20" });
  return { format: "module", source: code, shortCircuit: true };
}
