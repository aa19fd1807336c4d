/** Errors in Node's form, which programs tell apart by `code`. */

export function coded<E extends Error>(error: E, code: string, fields?: object): E & { code: string } {
  return Object.assign(error, { code }, fields);
}

export function abortError(signal?: AbortSignal): Error {
  return coded(new Error("The operation was aborted", { cause: signal?.reason }), "ABORT_ERR", {
    name: "AbortError",
  });
}

export function throwIfAborted(signal?: AbortSignal): void {
  if (signal?.aborted) throw abortError(signal);
}
