/**
 * A `Promise` whose jobs go to our loop. The builder turns `async` functions into generators, which
 * then run on it.
 */

import { bind } from "./context.js";
import { enqueue, queueMicrotask } from "./loop.js";

type Settle = (value: unknown) => void;
type Executor = (resolve: Settle, reject: Settle) => void;

/** The reason of each rejected promise that has had no handler so far. */
const unhandled = new Map<LoopPromise, unknown>();

/** Throws the first rejection that nothing has awaited, which would have ended Node. */
export function throwUnhandled(): void {
  for (const reason of unhandled.values()) throw reason;
}

/** The rejections that nothing has awaited since this was last called. */
export function takeUnhandled(): [promise: object, reason: unknown][] {
  const taken = [...unhandled];
  unhandled.clear();
  return taken;
}

class LoopPromise {
  #handled = false;
  #state: "pending" | "fulfilled" | "rejected" = "pending";
  #value: unknown;
  #reactions: (() => void)[] = [];

  constructor(executor: Executor) {
    this.#follow(executor);
  }

  static resolve(value: unknown): LoopPromise {
    return value instanceof LoopPromise && value.constructor === this
      ? value
      : new this((resolve) => resolve(value));
  }

  then(onFulfilled?: unknown, onRejected?: unknown): LoopPromise {
    this.#handled = true;
    if (this.#state === "rejected") unhandled.delete(this);
    return new LoopPromise((resolve, reject) => {
      const react = bind((): void => {
        const fulfilled = this.#state === "fulfilled";
        const handler = fulfilled ? onFulfilled : onRejected;
        if (typeof handler !== "function") return (fulfilled ? resolve : reject)(this.#value);
        try {
          resolve(handler(this.#value));
        } catch (error) {
          reject(error);
        }
      });
      if (this.#state === "pending") this.#reactions.push(react);
      else enqueue(react);
    });
  }

  /** Runs `executor` with a pair of functions of which only the first call counts. */
  #follow(executor: Executor): void {
    let called = false;
    const once =
      (settle: Settle): Settle =>
      (value) => {
        if (called) return;
        called = true;
        settle(value);
      };
    const reject = once((reason) => this.#settle("rejected", reason));
    try {
      executor(
        once((value) => this.#resolve(value)),
        reject,
      );
    } catch (error) {
      reject(error);
    }
  }

  #resolve(value: unknown): void {
    try {
      if (value === this) throw new TypeError("A promise can't be resolved with itself.");
      const then = Object(value) === value && (value as PromiseLike<unknown>).then;
      if (typeof then === "function") queueMicrotask(() => this.#follow(then.bind(value)));
      else this.#settle("fulfilled", value);
    } catch (error) {
      this.#settle("rejected", error);
    }
  }

  #settle(state: "fulfilled" | "rejected", value: unknown): void {
    this.#state = state;
    this.#value = value;
    for (const react of this.#reactions.splice(0)) enqueue(react);
    // As a microtask, it also keeps a handler that returns at once from skipping the loop.
    if (state === "rejected") enqueue(() => this.#handled || unhandled.set(this, value));
  }
}

/** The standard defines `all`, `race`, `finally` and the rest on any such class, so the engine's serve. */
function borrowMissing(from: object, to: object): void {
  for (const key of Reflect.ownKeys(from)) {
    if (!Object.hasOwn(to, key)) Object.defineProperty(to, key, Object.getOwnPropertyDescriptor(from, key)!);
  }
}

borrowMissing(Promise, LoopPromise);
borrowMissing(Promise.prototype, LoopPromise.prototype);
Object.defineProperty(LoopPromise, "name", { value: "Promise" });
Object.assign(globalThis, { Promise: LoopPromise, queueMicrotask });

// The engine's would wait on its own queue.
Object.defineProperty(Array, "fromAsync", {
  async value<T>(items: AsyncIterable<T> | ArrayLike<T>, map?: (item: T, index: number) => unknown) {
    const mapped: unknown[] = [];
    for await (const item of Symbol.asyncIterator in Object(items)
      ? (items as AsyncIterable<T>)
      : Array.from(items as ArrayLike<T>))
      mapped.push(map ? await map(item, mapped.length) : item);
    return mapped;
  },
});
