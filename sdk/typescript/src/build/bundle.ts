/** Makes one script of a plugin, its dependencies and the runtime. */

import { SourceMap } from "node:module";
import { join, resolve, sep } from "node:path";

import { type BuildFailure, formatMessages } from "esbuild";

import { SDK, type SourceLines } from "../stack.js";
import { DIST, addons } from "./imports.js";
import { buildWithLayer } from "./layer.js";

export interface Bundle {
  script: string;
  sourceLines: SourceLines;
}

export async function bundle(entry: string, version: string): Promise<Bundle> {
  const runtime = (name: string): string => JSON.stringify(join(DIST, "runtime", name));
  const contents = `
    import "cubby:layer";
    import plugin from ${JSON.stringify(resolve(entry))};
    import { exportsOf } from ${runtime("exports.js")};
    export const { about, tools, resources, prompts, completions } =
      exportsOf(plugin, ${JSON.stringify(version)});`;
  const { outputFiles } = await buildWithLayer({
    stdin: { contents, resolveDir: process.cwd(), sourcefile: SDK },
    outfile: "bundle.js",
    format: "esm",
    // Of a package's builds, the one for browsers or workers is least likely to need Node.
    platform: "browser",
    conditions: ["worker", "module"],
    define: { "process.env.NODE_ENV": '"production"' },
    external: ["cubby:plugin/*"],
    plugins: [addons],
    // The line on which the source lines go.
    banner: { js: "//" },
    sourcemap: "external",
    sourcesContent: false,
    logLevel: "silent",
  }).catch(explain);
  const [map, { text }] = outputFiles;
  const sourceLines = linesOf(text, new SourceMap(JSON.parse(map.text)));
  return {
    script: `const CUBBY_SOURCE_LINES = ${JSON.stringify(JSON.stringify(sourceLines))}; ${text}`,
    sourceLines,
  };
}

async function explain({ errors }: BuildFailure): Promise<never> {
  const messages = errors.map((error) =>
    // The bundler's notes advise options that the author can't set.
    error.text.startsWith("Top-level await")
      ? { text: "A plugin can't await at the top level. Await in a handler.", location: error.location }
      : error,
  );
  throw new Error((await formatMessages(messages, { kind: "error" })).join("").trimEnd());
}

function linesOf(script: string, map: SourceMap): SourceLines {
  const files = new Map<string, number>();
  const lines = script.split("\n").map((text, line): [number, number] | 0 => {
    const entry = map.findEntry(line, text.length);
    if (!("originalSource" in entry) || entry.generatedLine !== line) return 0;
    const source = decodeURI(entry.originalSource);
    const file = resolve(source).startsWith(DIST + sep) ? SDK : source;
    const index = files.get(file) ?? files.size;
    files.set(file, index);
    return [index, entry.originalLine + 1];
  });
  return { files: [...files.keys()], lines };
}
