/** Bundles a program with the runtime, whose larger globals are left out unless the program mentions them. */

import { resolve, sep } from "node:path";

import { type BuildOptions, type BuildResult, type Plugin, build } from "esbuild";

import { DIST, RUNTIME, imports } from "./imports.js";

const ALWAYS = ["globals", "standards"];

/** Files under runtime/, each with the words that call for it. */
const OPTIONAL: Record<string, RegExp> = {
  "intl/segmenter": /\bSegmenter\b/,
  "intl/zone-data": /\btimeZone\b/,
  "node/buffer": /\bBuffer\b/,
  "node/process": /\bprocess\??\.(?!env\b)/,
  "node/crypto/subtle": /\bsubtle\b|\bCryptoKey\b/,
  "node/proxies": /\bisProxy\b/,
  "node/worker-threads": /\bMessage(Channel|Port)\b/,
};

/** An empty async generator as the bundler rewrites it, where only its prototype is wanted. */
const PROBE =
  /(?<=getPrototypeOf\(\s*(?:\/\*.*\*\/\s*)?)function\(\) ?\{\s*return __asyncGenerator\d*\(this, ?null, ?function\* ?\(\) ?\{\s*\}\);?\s*\}/g;

type Bundled = BuildResult<{ write: false }>;

/**
 * As esbuild's `build`. The entry's first import has to be "cubby:layer", which sets the globals.
 * `program` is all the code that is not the runtime's, if the caller has that in one piece.
 */
export async function buildWithLayer(options: BuildOptions, program?: string): Promise<Bundled> {
  const code = program ?? (await programOf(options));
  const wanted = Object.keys(OPTIONAL).filter((file) => OPTIONAL[file].test(code));
  const bundled = await bundle(options, wanted);
  const script = bundled.outputFiles.at(-1)!;
  script.contents = Buffer.from(withNativeProbes(script.text));
  return bundled;
}

async function programOf(options: BuildOptions): Promise<string> {
  const draft = await bundle({ ...options, sourcemap: false, minify: false, minifyWhitespace: false }, []);
  return withoutRuntime(draft.outputFiles[0].text, options.absWorkingDir ?? ".");
}

function bundle(options: BuildOptions, optional: string[]): Promise<Bundled> {
  return build({
    ...options,
    write: false,
    bundle: true,
    target: "es2023",
    // The engine's `await` would wait on a queue that nothing runs: see runtime/promise.ts.
    supported: { ...options.supported, "async-await": false },
    external: [...(options.external ?? []), "wasi:*"],
    plugins: [...(options.plugins ?? []), globals([...ALWAYS, ...optional]), imports],
  });
}

function globals(files: string[]): Plugin {
  const contents = files.map((file) => `import "./${file}.js";`).join("\n");
  return {
    name: "cubby-globals",
    setup(build) {
      build.onResolve({ filter: /^cubby:layer$/ }, () => ({ path: "layer", namespace: "globals" }));
      build.onLoad({ filter: /./, namespace: "globals" }, () => ({ contents, resolveDir: RUNTIME }));
    },
  };
}

/** The bundler heads each file's code with its path. */
function withoutRuntime(script: string, folder: string): string {
  const isOurs = (path: string): boolean =>
    path.startsWith("node:") ||
    resolve(folder, path).startsWith(DIST + sep) ||
    /node_modules\/(core-js|web-streams-polyfill)\//.test(path);
  const sections = script.split(/^ *\/\/ (?=.+$)/m);
  return sections.filter((section) => !isOurs(section.slice(0, section.indexOf("\n")))).join("");
}

/** Packages reach the prototype of async iterators in this way, which only a native generator has. */
function withNativeProbes(script: string): string {
  return script.replace(PROBE, (probe) => `async function* () {${probe.replace(/./g, "")}}`);
}
