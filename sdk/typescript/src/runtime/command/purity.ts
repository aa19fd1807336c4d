/** Watches start-up in the builder, to find what a snapshot must not freeze. */

import type { Trial } from "../../program.js";
import { failure } from "../node/fs/root.js";
import { type Effect, building } from "../snapshot.js";
import type { Observer } from "./environment.js";

export class Purity implements Observer {
  #statement = 0;
  #first?: number;
  #failure?: string;
  /** The modules that are being evaluated on demand, outermost first. */
  readonly #evaluating: number[] = [];
  /** Whether each module that began to be evaluated has got to its end. */
  readonly #evaluated = new Map<number, boolean>();
  readonly #impure = new Set<number>();

  step = (statement: number): void => void (this.#statement = statement);

  trace = (statement: number, evaluate: () => unknown) => (): unknown => {
    if (!building || this.#evaluated.has(statement)) return evaluate();
    this.#evaluated.set(statement, false);
    this.#evaluating.push(statement);
    try {
      const exports = evaluate();
      this.#evaluated.set(statement, true);
      return exports;
    } finally {
      this.#evaluating.pop();
    }
  };

  /** The trial goes on, as on a machine with no files, to learn about the later modules. */
  onEffect = (_effect: Effect, _what: string, path?: string): void => {
    this.readsUnknown();
    if (path) throw failure("no-entry", "open", path);
  };

  readsUnknown(): void {
    this.#first ??= this.#statement;
    this.readsOwn();
  }

  /** Such a module may be in a snapshot, but must not move ahead of the code that set the variable. */
  readsOwn(): void {
    this.#impure.add(this.#evaluating.at(-1) ?? this.#statement);
  }

  /** Start-up has ended the process. With other settings, files or answers it may not. */
  fail(output: string): void {
    if (this.#first === undefined) this.#failure = output;
    this.readsUnknown();
  }

  /** Nothing, if all that has run so far may be frozen. */
  trial(): Trial | undefined {
    if (this.#first === undefined) return undefined;
    return {
      first: this.#first,
      reached: this.#statement,
      impure: [...this.#impure],
      evaluated: [...this.#evaluated].flatMap(([statement, hasEnded]) => (hasEnded ? statement : [])),
      failure: this.#failure,
    };
  }
}
