/** `node:util`, put together from the packages that were taken from Node. */

import { parseArgs } from "@pkgjs/parseargs";
import { isDeepStrictEqual } from "assert/build/internal/util/comparisons.js";
import packaged from "util/util.js";

import { PROMISIFIED } from "./callbacks.js";
import { coded } from "./errors.js";
import { format, formatWithOptions, inspect, stripVTControlCharacters } from "./libraries/inspect.js";
import { proxies } from "./proxies.js";

type Callback = (...args: unknown[]) => unknown;

function promisify(original: Callback & { [PROMISIFIED]?: Callback }): Callback {
  if (typeof original !== "function")
    throw coded(new TypeError("Only a function can be promisified."), "ERR_INVALID_ARG_TYPE");
  return (
    original[PROMISIFIED] ??
    function (this: unknown, ...args) {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (error: unknown, value: unknown) =>
          error ? reject(error) : resolve(value),
        );
      });
    }
  );
}

/** `NODE_DEBUG` is read at each use, since the snapshot has no variables. */
function debuglog(section: string): Callback {
  const enabled = (): boolean =>
    (process.env.NODE_DEBUG ?? "").toLowerCase().split(",").includes(section.toLowerCase());
  const log: Callback = (...values) =>
    enabled() && console.error(`${section.toUpperCase()}: ${format(...values)}`);
  return Object.defineProperty(log, "enabled", { get: enabled });
}

const hasTag = (tag: string) => (value: unknown) => Object(value)[Symbol.toStringTag] === tag;

export const types: object = {
  ...packaged.types,
  isCryptoKey: hasTag("CryptoKey"),
  isKeyObject: hasTag("KeyObject"),
  isNativeError: Reflect.get(Error, "isError"),
  isProxy: (value: object) => proxies.has(value),
};

export default {
  ...packaged,
  TextDecoder,
  TextEncoder,
  debug: debuglog,
  debuglog,
  format,
  formatWithOptions,
  inherits(child: Callback, parent: Callback): void {
    Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },
  inspect,
  isDeepStrictEqual,
  parseArgs,
  promisify: Object.assign(promisify, { custom: PROMISIFIED }),
  stripVTControlCharacters,
  // As in Node, where the output is no terminal.
  styleText: (_style: unknown, text: string) => text,
  toUSVString: (text: unknown) => String(text).toWellFormed(),
  types,
} as object;
