/** Resolves Node's modules to the runtime's, and says why the others can't be used. */

import { createRequire, isBuiltin } from "node:module";
import { dirname, join } from "node:path";

import type { Plugin } from "esbuild";

export const DIST = dirname(import.meta.dirname);
export const RUNTIME = join(DIST, "runtime");

/** For each module, the file under runtime/node, and the export if that is not the default. */
export const MODULES: Record<string, string> = {
  assert: "libraries/assert",
  "assert/strict": "libraries/assert#strict",
  async_hooks: "async-hooks",
  buffer: "buffer",
  console: "console",
  constants: "constants",
  crypto: "crypto/index",
  diagnostics_channel: "diagnostics-channel",
  dns: "net/dns",
  "dns/promises": "net/dns#promises",
  events: "events",
  fs: "fs/index",
  "fs/promises": "fs/promises",
  http: "http/index#http",
  http2: "http/http2",
  https: "http/index#https",
  module: "module",
  net: "net/index",
  os: "os",
  path: "path",
  "path/posix": "path",
  perf_hooks: "perf-hooks",
  process: "process",
  punycode: "libraries/punycode",
  querystring: "libraries/querystring",
  readline: "readline",
  "readline/promises": "readline#promises",
  stream: "stream",
  "stream/consumers": "stream#consumers",
  "stream/promises": "stream#promises",
  "stream/web": "stream#web",
  string_decoder: "libraries/string-decoder",
  sys: "util",
  timers: "timers",
  "timers/promises": "timers#promises",
  tls: "net/tls",
  tty: "tty",
  undici: "http/undici",
  url: "url",
  util: "util",
  "util/types": "util#types",
  worker_threads: "worker-threads",
  zlib: "zlib",
};

/** Packages that the runtime stands in for. undici speaks HTTP on raw sockets, with a parser in WebAssembly. */
export const REPLACED = ["undici"];

const NO_PROCESS = "A plugin can start no process or thread.";
const NO_V8 = "A plugin runs on QuickJS, not V8.";

/** Why a module's functions throw. */
export const UNAVAILABLE: Record<string, string> = {
  child_process: NO_PROCESS,
  cluster: NO_PROCESS,
  dgram: "A plugin can't use UDP.",
  http2: "Use fetch, for which cubby speaks HTTP/2.",
  inspector: NO_V8,
  v8: NO_V8,
  vm: NO_V8,
  worker_threads: NO_PROCESS,
};

/** Modules that only later versions of Node have, or that warn when they are loaded. */
const UNLISTED: Record<string, string[]> = {
  punycode: [],
  sqlite: ["DatabaseSync", "StatementSync"],
  sys: [],
  undici: [
    "Client",
    "Pool",
    "BalancedPool",
    "MockAgent",
    "RetryAgent",
    "WebSocket",
    "EventSource",
    "connect",
    "stream",
  ],
  wasi: ["WASI"],
};

/** Not every Node or system has these, so packages test for them. A stand-in would pass the test. */
const TESTED_FOR =
  /^_|zstd|^(getCallSites?|glob(Sync)?|crc32|binding|getBuiltinModule|setSourceMapsEnabled|getActiveResourcesInfo|[gs]ete?[ug]id)$/i;

/** The functions and classes that the module has in the Node that runs the builder. */
function functionsOf(name: string): string[] {
  if (Object.hasOwn(UNLISTED, name)) return UNLISTED[name];
  const properties = Object.getOwnPropertyDescriptors(createRequire(import.meta.url)(`node:${name}`));
  return Object.keys(properties).filter(
    (key) =>
      properties[key].enumerable && typeof properties[key].value === "function" && !TESTED_FOR.test(key),
  );
}

/** It is CommonJS, so that `require` gives what it does in Node, and any name can be imported. */
function sourceOf(name: string): string {
  const [file, key = "default"] = MODULES[name]?.split("#") ?? [];
  const module = file ? `require("./node/${file}.js").${key}` : "{}";
  const rest = JSON.stringify([functionsOf(name), UNAVAILABLE[name] ?? ""]).slice(1, -1);
  return `module.exports = require("./unsupported.js").complete("${name}", ${module}, ${rest});`;
}

export const imports: Plugin = {
  name: "cubby-node",
  setup(build) {
    build.onResolve({ filter: /^(node:)?[a-z_0-9/]+$/ }, ({ path }) => {
      // With the slash, readable-stream asks for a package that stands in for the module in browsers.
      const name = path === "process/" ? "process" : path.replace(/^node:/, "");
      const known = isBuiltin(path) || Object.hasOwn(MODULES, name) || path === "node:sqlite";
      return known ? { path: name, namespace: "node" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "node" }, ({ path }) => ({
      contents: sourceOf(path),
      resolveDir: RUNTIME,
    }));
  },
};

/** The packages through which native addons are loaded. */
const ADDON = /\.node$|^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;
const NATIVE =
  "loads a native addon, and machine code can't run in the sandbox. Use a package in plain JavaScript.";

export const addons: Plugin = {
  name: "cubby-addons",
  setup(build) {
    build.onResolve({ filter: ADDON }, ({ importer }) => ({
      errors: [{ text: `${owner(importer)} ${NATIVE}` }],
    }));
  },
};

function owner(file: string): string {
  const name = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll("\\", "/"))?.[1];
  return name ? `The package ${name}` : "The plugin";
}
