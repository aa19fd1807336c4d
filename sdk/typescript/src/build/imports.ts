/** Supplies the Node modules that a plugin can have, and says why it can't have the others. */

import { createRequire, isBuiltin } from "node:module";
import { dirname, join } from "node:path";

import type { Message, Plugin } from "esbuild";

export const DIST = dirname(import.meta.dirname);

const SUPPLIED: Record<string, string> = {
  fs: join(DIST, "runtime/node/fs.js"),
  "fs/promises": join(DIST, "runtime/node/fs-promises.js"),
  path: createRequire(import.meta.url).resolve("path-browserify"),
  process: join(DIST, "runtime/node/process.js"),
};

const ADVICE: [RegExp, string][] = [
  [/^(https?|http2|net|tls|dns|dgram)\b/, "Use fetch, or a package that does."],
  [/^(child_process|cluster|worker_threads)$/, "A plugin can start no process or thread."],
  [/^crypto$/, "Use the global crypto for random values, and a package such as @noble/hashes for the rest."],
  [
    /^(buffer|events|util|assert|punycode|string_decoder)$/,
    "Install the npm package of that name, which is then used.",
  ],
  [/^url$/, "Use the global URL."],
];

/** The packages through which native addons are loaded. */
const ADDON = /\.node$|^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;
const NATIVE =
  "loads a native addon, and machine code can't run in the sandbox. Use a package in plain JavaScript.";

export const imports: Plugin = {
  name: "cubby",
  setup(build) {
    build.onResolve({ filter: ADDON }, ({ importer }) => ({
      errors: [{ text: `${owner(importer)} ${NATIVE}` }],
    }));

    build.onResolve({ filter: /^(node:)?[a-z_0-9/]+$/ }, async ({ path, kind, importer, resolveDir }) => {
      const name = path.replace(/^node:/, "");
      if (Object.hasOwn(SUPPLIED, name)) return { path: SUPPLIED[name] };
      if (name === path) return undefined;
      // An installed package of that name may stand in, as it does where the prefix is left out.
      const standIn = await build.resolve(name, { kind, importer, resolveDir });
      return standIn.errors.length === 0 ? { path: standIn.path } : undefined;
    });
  },
};

/**
 * Why an import failed, if it is for want of Node. The bundler decides which do fail, since it lets
 * an optional one in a `try` pass.
 */
export function explainImport({ text, location }: Message): string | undefined {
  const missing = /^No matching export in ".*runtime\/node\/(\w+).*" for import (".*")$/.exec(text);
  const who = owner(location?.file ?? "");
  if (missing)
    return `${who} needs more than a plugin has: it has part of node:${missing[1]}, and not ${missing[2]}.`;
  const path = /^Could not resolve "(.*)"$/.exec(text)?.[1];
  if (!path || !isBuiltin(path)) return undefined;
  const name = path.replace(/^node:/, "");
  const advice =
    ADVICE.find(([names]) => names.test(name))?.[1] ?? "Use a package that also runs in browsers.";
  return `${who} needs node:${name}, and a plugin does not run in Node. ${advice}`;
}

function owner(file: string): string {
  const name = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll("\\", "/"))?.[1];
  return name ? `The package ${name}` : "The plugin";
}
