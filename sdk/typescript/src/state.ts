/**
 * Durable storage, private to this plugin and, by default, to the caller.
 *
 * Values are JSON, or bytes through the `Bytes` functions. Calls run in parallel, so change a value
 * that you have read inside a {@link transaction}.
 */

import { Failed } from "./errors.js";
import { current } from "./request.js";
import { type State, type StateError, payload } from "./wit.js";

const PAGE = 512;

export function get<T = unknown>(key: string): T | undefined {
  return decode(getBytes(key));
}

export function getBytes(key: string): Uint8Array | undefined {
  return withStore((store) => store.get(key))?.value;
}

export function set(key: string, value: unknown): void {
  setBytes(key, encode(value));
}

export function setBytes(key: string, value: Uint8Array): void {
  withStore((store) => store.commit([], [{ key, value }]));
}

/** Deletes `key`, if it exists. */
export function remove(key: string): void {
  withStore((store) => store.commit([], [{ key }]));
}

/** The entries under `prefix` and past `after`, in byte order. They are fetched as they are needed. */
export function* scan<T = unknown>(prefix = "", after?: string): Generator<[string, T]> {
  for (const [key, value] of scanBytes(prefix, after)) yield [key, decode(value) as T];
}

export function* scanBytes(prefix = "", after?: string): Generator<[string, Uint8Array]> {
  // A short page is not the end: the host may hold one to a size in bytes.
  do {
    const page = withStore((store) => store.scan(prefix, after, PAGE));
    for (const { key, value } of page) yield [key, value];
    after = page.at(-1)?.key;
  } while (after !== undefined);
}

/** Waits until no other call of this plugin holds `name`, and holds it until this call ends. */
export function lock(name: string): void {
  withStore((store) => store.lock(name));
}

/**
 * Runs `body` and makes all its writes, or none if it throws. If another call changed a key that
 * `body` read, `body` runs again, so it should do nothing but compute.
 */
export function transaction<T>(body: (transaction: Transaction) => T): T {
  for (;;) {
    const attempt = new Attempt();
    let result: T;
    try {
      result = body(attempt);
    } catch (error) {
      // Even a failure counts only if it came of a consistent view.
      if (attempt.isCurrent()) throw error;
      continue;
    }
    if (result instanceof Promise)
      throw new TypeError("A transaction can't be async. Await what it needs before it.");
    if (attempt.commit()) return result;
  }
}

/** The view of state inside {@link transaction}. It sees its own writes. */
export type Transaction = Omit<Attempt, "commit" | "isCurrent">;

class Attempt {
  /** The version at which each key was first read. */
  readonly #reads = new Map<string, bigint | undefined>();
  readonly #writes = new Map<string, Uint8Array | undefined>();

  get<T = unknown>(key: string): T | undefined {
    return decode(this.getBytes(key));
  }

  getBytes(key: string): Uint8Array | undefined {
    if (this.#writes.has(key)) return this.#writes.get(key);
    const entry = withStore((store) => store.get(key));
    if (!this.#reads.has(key)) this.#reads.set(key, entry?.version);
    return entry?.value;
  }

  set(key: string, value: unknown): void {
    this.setBytes(key, encode(value));
  }

  setBytes(key: string, value: Uint8Array): void {
    this.#writes.set(key, value);
  }

  remove(key: string): void {
    this.#writes.set(key, undefined);
  }

  isCurrent(): boolean {
    return [...this.#reads].every(
      ([key, version]) => withStore((store) => store.get(key))?.version === version,
    );
  }

  /** False if another call got in between. */
  commit(): boolean {
    // A call that only reads may not commit, even with no writes.
    if (this.#writes.size === 0) return this.isCurrent();
    const checks = [...this.#reads].map(([key, version]) => ({ key, version }));
    const writes = [...this.#writes].map(([key, value]) => ({ key, value }));
    return withStore((store) => {
      try {
        store.commit(checks, writes);
        return true;
      } catch (error) {
        if (payload<StateError>(error).tag === "conflict") return false;
        throw error;
      }
    });
  }
}

function encode(value: unknown): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(value) ?? "null");
}

function decode<T>(bytes: Uint8Array | undefined): T | undefined {
  return bytes && JSON.parse(new TextDecoder().decode(bytes));
}

function withStore<T>(use: (store: State) => T): T {
  try {
    return use(current().host.state);
  } catch (error) {
    throw new Failed(explain(payload(error)));
  }
}

function explain(error: StateError): string {
  switch (error.tag) {
    case "conflict":
      return "Another call changed the plugin's state. Try again.";
    case "over-quota":
      return "The plugin's state is full. Delete some of it, or have the user raise its limit.";
    case "read-only":
      return "This call may only read the plugin's state.";
    case "unavailable":
      return `The plugin's state is unavailable: ${error.val}`;
  }
}
