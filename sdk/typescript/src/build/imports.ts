/** Supplies the Node modules that a plugin can have, and says why it can't have the others. */

import { createRequire, isBuiltin } from "node:module";
import { dirname, join } from "node:path";

import type { OnResolveArgs, OnResolveResult, Plugin } from "esbuild";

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
  [/^(buffer|events|util|assert|punycode|string_decoder)$/, "Install the npm package of that name, which is then used."],
  [/^url$/, "Use the global URL."],
];

/** The packages through which native addons are loaded. */
const ADDON = /\.node$|^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;

export const imports: Plugin = {
  name: "cubby",
  setup(build) {
    build.onResolve({ filter: ADDON }, (args) =>
      refuse(args, "loads a native addon, and machine code can't run in the sandbox. Use a package in plain JavaScript."),
    );

    build.onResolve({ filter: /^(node:)?[a-z_0-9/]+$/ }, async (args) => {
      const { path, kind, importer, resolveDir, pluginData } = args;
      if (pluginData === imports || !isBuiltin(path)) return undefined;
      const name = path.replace(/^node:/, "");
      if (name in SUPPLIED) return { path: SUPPLIED[name] };
      // An installed package of that name, or the importer's own `browser` field, may stand in.
      const standIn = await build.resolve(name, { kind, importer, resolveDir, pluginData: imports });
      if (standIn.errors.length === 0) return name === path ? undefined : { path: standIn.path };
      const advice = ADVICE.find(([names]) => names.test(name))?.[1] ?? "Use a package that also runs in browsers.";
      return refuse(args, `needs node:${name}, and a plugin does not run in Node. ${advice}`);
    });
  },
};

function refuse({ importer }: OnResolveArgs, why: string): OnResolveResult {
  const name = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(importer.replaceAll("\\", "/"))?.[1];
  return { errors: [{ text: `${name ? `The package ${name}` : "The plugin"} ${why}` }] };
}
