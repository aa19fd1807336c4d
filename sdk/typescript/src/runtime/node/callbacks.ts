/** Node's asynchronous forms of work that is done at once here. */

import { coded } from "./errors.js";

type Step = (...args: never[]) => unknown;

/** The last argument is the callback, and it is called in a later turn. */
export function withCallback(step: Step): (...args: unknown[]) => void {
  return (...args) => {
    const callback = args.pop() as (error: unknown, result?: unknown) => void;
    if (typeof callback !== "function")
      throw coded(new TypeError("The callback has to be a function."), "ERR_INVALID_ARG_TYPE");
    try {
      const result = step(...(args as never[]));
      setImmediate(() => (result === undefined ? callback(null) : callback(null, result)));
    } catch (error) {
      setImmediate(callback, error);
    }
  };
}

export function withPromise(step: Step): (...args: unknown[]) => Promise<unknown> {
  return async (...args) => step(...(args as never[]));
}

export const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

export function mapValues<T, U>(
  object: Record<string, T>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
