/** `node:async_hooks`: context that follows a chain of tasks. There are no hooks. */

import { NO_STORES, enter, stores, within } from "../context.js";

type Callback = (...args: unknown[]) => unknown;

// From now on each task keeps the stores of the code that scheduled it.
enter(stores ?? NO_STORES);

class AsyncResource {
  readonly #stores = stores!;

  static bind(callback: Callback, _type?: string, receiver?: unknown): Callback {
    return new AsyncResource().bind(callback, receiver);
  }

  runInAsyncScope(callback: Callback, receiver?: unknown, ...args: unknown[]): unknown {
    return within(this.#stores, () => callback.apply(receiver, args));
  }

  bind(callback: Callback, receiver?: unknown): Callback {
    const run = this.runInAsyncScope.bind(this, callback);
    return function (this: unknown, ...args) {
      return run(receiver ?? this, ...args);
    };
  }

  emitDestroy(): this {
    return this;
  }
}

class AsyncLocalStorage {
  /** A new key disowns every store that was set under the old one. */
  #key = {};

  static bind = AsyncResource.bind;

  static snapshot(): Callback {
    return AsyncResource.bind((callback, ...args) => (callback as Callback)(...args));
  }

  getStore(): unknown {
    return stores!.get(this.#key);
  }

  run(store: unknown, callback: Callback, ...args: unknown[]): unknown {
    return within(new Map(stores).set(this.#key, store), () => callback(...args));
  }

  exit(callback: Callback, ...args: unknown[]): unknown {
    return this.run(undefined, callback, ...args);
  }

  enterWith(store: unknown): void {
    enter(new Map(stores).set(this.#key, store));
  }

  disable(): void {
    this.#key = {};
  }
}

export default { AsyncLocalStorage, AsyncResource } as object;
