/** `setTimeout` and its kin, which give objects as they do in Node. */

import { milliseconds } from "./clock.js";
import { bind } from "./context.js";
import { type Pending, immediates, timers } from "./loop.js";

type Callback<Args extends unknown[]> = (...args: Args) => void;

const LONGEST_DELAY = 2 ** 31 - 1;
let lastId = 0;

abstract class Scheduled implements Pending {
  referenced = true;
  protected readonly run: () => void;

  constructor(callback: Callback<never>, args: unknown[]) {
    if (typeof callback !== "function") throw new TypeError("A timer's callback has to be a function.");
    this.run = bind(() => Reflect.apply(callback, this, args));
  }

  abstract fire(): void;
  abstract close(): void;

  ref(): this {
    this.referenced = true;
    return this;
  }

  unref(): this {
    this.referenced = false;
    return this;
  }

  hasRef(): boolean {
    return this.referenced;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export class Timeout extends Scheduled {
  readonly #id = ++lastId;
  readonly #delay: number;
  readonly #repeats: boolean;
  #closed = false;

  constructor(callback: Callback<never>, args: unknown[], delay: number, repeats: boolean) {
    super(callback, args);
    // An interval of 0 would never let the loop rest.
    this.#delay = delay >= 1 && delay <= LONGEST_DELAY ? Number(delay) : Number(repeats);
    this.#repeats = repeats;
    this.refresh();
  }

  fire(): void {
    if (this.#repeats) this.refresh();
    else timers.delete(this);
    this.run();
  }

  refresh(): this {
    if (!this.#closed) timers.set(this, milliseconds() + this.#delay);
    return this;
  }

  close(): this {
    this.#closed = true;
    timers.delete(this);
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }
}

class Immediate extends Scheduled {
  fire(): void {
    this.close();
    this.run();
  }

  close(): void {
    immediates.delete(this);
  }
}

export function setTimeout<Args extends unknown[]>(
  callback: Callback<Args>,
  delay = 0,
  ...args: Args
): Timeout {
  return new Timeout(callback, args, delay, false);
}

export function setInterval<Args extends unknown[]>(
  callback: Callback<Args>,
  delay = 0,
  ...args: Args
): Timeout {
  return new Timeout(callback, args, delay, true);
}

export function setImmediate<Args extends unknown[]>(callback: Callback<Args>, ...args: Args): Immediate {
  const immediate = new Immediate(callback, args);
  immediates.add(immediate);
  return immediate;
}

export function clearTimeout(timer: unknown): void {
  if (typeof timer === "number" || typeof timer === "string")
    timer = [...timers.keys()].find((each) => Number(each) === Number(timer));
  if (timer instanceof Scheduled) timer.close();
}

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

Object.assign(setTimeout, {
  [PROMISIFIED]: (delay: number, value: unknown) =>
    new Promise((resolve) => setTimeout(resolve, delay, value)),
});
Object.assign(setImmediate, {
  [PROMISIFIED]: (value: unknown) => new Promise((resolve) => setImmediate(resolve, value)),
});
