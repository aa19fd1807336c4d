/** The request being served, and how it ends. */

import { Failed, Invalid, NotFound } from "./errors.js";
import type * as wit from "./wit.js";

/** cubby, or the stand-in of a test. */
export interface Host {
  context: wit.Context;
  state: wit.State;
}

export type Outcome<T> = { value: T } | { stop: wit.Stop };

class Request {
  readonly host: Host;
  readonly #end: (outcome: { stop: wit.Stop }) => void;
  readonly #questions = new Map<string, wit.Question>();
  resumeWith: string | undefined;

  constructor(host: Host, end: (outcome: { stop: wit.Stop }) => void) {
    this.host = host;
    this.#end = end;
  }

  /** Ends the request. The promise never settles, so no `catch` can mistake this for a failure. */
  stop(stop: wit.Stop): Promise<never> {
    this.#end({ stop });
    return new Promise(() => {});
  }

  /** Ends the request once the handler can get no further, so that questions share a round. */
  ask(key: string, question: wit.Question): Promise<never> {
    this.#questions.set(key, question);
    setTimeout(() =>
      this.stop({ tag: "needs-input", val: { ask: [...this.#questions], state: this.resumeWith } }),
    );
    return new Promise(() => {});
  }
}

let serving: Request | undefined;

export function current(): Request {
  if (!serving) throw new Error("No request is being served. Use context, state and ask inside a handler.");
  return serving;
}

/** Runs `handler` as a request. Its outcomes go to `end`, and only the first counts. */
export function serve<T>(
  host: Host,
  handler: () => T | PromiseLike<T>,
  end: (outcome: Outcome<T>) => void,
): void {
  serving = new Request(host, end);
  const fail = (error: unknown): void => end({ stop: stopFor(error) });
  try {
    const result = andThen(handler(), (value) => end({ value }));
    if (result instanceof Promise) result.catch(fail);
  } catch (error) {
    fail(error);
  }
}

/** As `await`, but at no cost for a value that is ready: most calls never make a promise. */
export function andThen<T, U>(value: T | PromiseLike<T>, next: (value: T) => U | Promise<U>): U | Promise<U> {
  const pending = typeof value === "object" && typeof (value as PromiseLike<T> | null)?.then === "function";
  return pending ? Promise.resolve(value).then(next) : next(value as T);
}

export function stopFor(error: unknown): wit.Stop {
  if (!(error instanceof Failed)) console.error(error);
  const tag = error instanceof Invalid ? "invalid" : error instanceof NotFound ? "not-found" : "failed";
  const message = error instanceof Failed ? error.message : String(error);
  return { tag, val: message.toWellFormed() };
}
