/** What Node would honour and a plugin can't has to throw, as to ignore it would give a wrong result. */

export function unsupported(what: string, advice = ""): RangeError {
  const error = new RangeError(`${what} is not supported in a plugin. ${advice}`.trimEnd());
  return Object.assign(error, { code: "ERR_CUBBY_UNSUPPORTED" });
}

/** Stands for a function or a class. It can be imported, extended and promisified, but not used. */
export function missing(what: string, advice?: string): () => never {
  return function () {
    throw unsupported(what, advice);
  };
}

/** Gives `module` a stand-in for each of `functions` that it lacks. */
export function complete(
  name: string,
  module: Record<string, unknown>,
  functions: string[],
  advice?: string,
): object {
  for (const key of functions) if (!(key in module)) module[key] = missing(`${name}.${key}`, advice);
  return module;
}

/** Gives `options`, if it sets none but those that are `known`. */
export function only<T extends object>(
  caller: string,
  options: T | null | undefined,
  known: string[],
): Partial<T> {
  for (const [name, value] of Object.entries(options ?? {})) {
    if (value !== undefined && !known.includes(name)) throw unsupported(`The option ${name} of ${caller}`);
  }
  return options ?? {};
}

/** Replaces a built-in method. It stays unenumerable, and `make` is given the original. */
export function replace<T extends object, K extends keyof T>(
  owner: T,
  name: K,
  make: (original: T[K]) => unknown,
): void {
  Object.defineProperty(owner, name, { value: make(owner[name]) });
}
