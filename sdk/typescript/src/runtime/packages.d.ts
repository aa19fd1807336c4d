// Packages that come without types.

declare module "core-js/configurator.js" {
  export default function configure(options: { useNative: string[] }): void;
}

declare module "assert/build/assert.js" {
  export { default } from "node:assert";
}

declare module "assert/build/internal/util/comparisons.js" {
  export function isDeepStrictEqual(one: unknown, other: unknown): boolean;
}

declare module "events/events.js" {
  export { default } from "node:events";
}

declare module "path-browserify" {
  export { default } from "node:path";
}

declare module "readable-stream/lib/stream.js" {
  export { default } from "node:stream";
}

declare module "string_decoder/lib/string_decoder.js" {
  export { StringDecoder } from "node:string_decoder";
}

declare module "util/util.js" {
  export { default } from "node:util";
}

declare module "@pkgjs/parseargs" {
  export { parseArgs } from "node:util";
}

declare module "unenv/node/internal/http/constants" {
  export { METHODS, STATUS_CODES, maxHeaderSize } from "node:http";
}

declare module "unenv/node/*" {
  const module: Record<string, unknown>;
  export default module;
}

declare module "moment-timezone/data/packed/latest.json" {
  const packed: { zones: string[]; links: string[] };
  export default packed;
}
