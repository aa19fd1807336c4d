/** `node:timers` and `node:timers/promises`. */

import { abortError, throwIfAborted } from "./errors.js";

type Options = { signal?: AbortSignal; ref?: boolean };

function wait<T>(
  start: (done: () => void) => NodeJS.Timeout | NodeJS.Immediate,
  value: T,
  options?: Options,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const { signal, ref = true } = options ?? {};
    throwIfAborted(signal);
    const abort = (): void => {
      timer[Symbol.dispose]();
      reject(abortError(signal));
    };
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort);
  });
}

const sleep = <T>(delay?: number, value?: T, options?: Options): Promise<T | undefined> =>
  wait((done) => setTimeout(done, delay), value, options);

const pause = <T>(value?: T, options?: Options): Promise<T | undefined> => wait(setImmediate, value, options);

export const promises: object = {
  setTimeout: sleep,
  setImmediate: pause,
  async *setInterval(delay?: number, value?: unknown, options?: Options) {
    for (;;) yield await sleep(delay, value, options);
  },
  scheduler: {
    wait: (delay: number, options?: Options) => sleep(delay, undefined, options),
    yield: () => pause(),
  },
};

export default {
  clearImmediate,
  clearInterval,
  clearTimeout,
  promises,
  setImmediate,
  setInterval,
  setTimeout,
} as object;
