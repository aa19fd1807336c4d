/** The stores of `AsyncLocalStorage`, which pass from the code that schedules a task to that task. */

export type Stores = ReadonlyMap<object, unknown>;

/** Undefined until a store is first set, so that most programs pay nothing. */
export let stores: Stores | undefined;

export const NO_STORES: Stores = new Map();

export function enter(next: Stores): void {
  stores = next;
}

export function within<T>(inner: Stores, step: () => T): T {
  const outer = stores ?? NO_STORES;
  stores = inner;
  try {
    return step();
  } finally {
    stores = outer;
  }
}

export function bind(task: () => void): () => void {
  const captured = stores;
  return captured ? () => within(captured, task) : task;
}
