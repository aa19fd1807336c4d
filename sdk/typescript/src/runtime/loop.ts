/** The event loop. The engine's own runs only under the async component ABI, which costs more for each call. */

import { subscribeDuration } from "wasi:clocks/monotonic-clock@0.2.12";
import { type Pollable, poll } from "wasi:io/poll@0.2.12";

import { milliseconds } from "./clock.js";
import { bind } from "./context.js";

type Task = () => void;

/** Something that is waited for. Only those that are referenced keep the loop going. */
export interface Pending {
  referenced: boolean;
  fire(): void;
}

/** A queue that loses nothing when a task throws. */
class Queue {
  readonly tasks: (Task | undefined)[] = [];
  #next = 0;

  drain(): void {
    const { tasks } = this;
    while (this.#next < tasks.length) {
      const task = tasks[this.#next]!;
      tasks[this.#next++] = undefined;
      task();
    }
    tasks.length = this.#next = 0;
  }

  takeAll(): (Task | undefined)[] {
    return this.tasks.splice(this.#next);
  }
}

const [ticks, microtasks] = [new Queue(), new Queue()];
/** Each with the time at which it is due. */
export const timers = new Map<Pending, number>();
export const immediates = new Set<Pending>();
const watches = new Map<Pending, Pollable>();
/** What the last poll found ready. A task may cancel those that follow it. */
let turn: Pending[] = [];

/** Queues a microtask that is bound to its context already. */
export function enqueue(task: Task): void {
  microtasks.tasks.push(task);
}

export function queueMicrotask(task: Task): void {
  microtasks.tasks.push(bind(task));
}

export function nextTick<Args extends unknown[]>(task: (...args: Args) => void, ...args: Args): void {
  ticks.tasks.push(bind(() => task(...args)));
}

export function runMicrotasks(): void {
  while (ticks.tasks.length + microtasks.tasks.length > 0) {
    ticks.drain();
    microtasks.drain();
  }
}

/** Empties the queues of microtasks, and gives a function that puts them back. */
export function withholdMicrotasks(): () => void {
  const held = [ticks, microtasks].map((queue) => [queue, queue.takeAll()] as const);
  return () => held.forEach(([queue, tasks]) => queue.tasks.unshift(...tasks));
}

export interface Watch extends Pending {
  cancel(): void;
}

/** Runs `task` once `pollable` is ready, and drops `pollable` before that. */
export function watch(pollable: Pollable, task: Task): Watch {
  const bound = bind(task);
  const watching: Watch = {
    referenced: true,
    cancel() {
      if (watches.delete(watching)) pollable[Symbol.dispose]();
    },
    fire() {
      watching.cancel();
      bound();
    },
  };
  watches.set(watching, pollable);
  return watching;
}

/** Settles when `pollable` is ready or `signal` aborts, and drops `pollable`. */
export function ready(pollable: Pollable, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      watching.cancel();
      reject(signal?.reason);
    };
    const watching = watch(pollable, () => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Runs the next task, after waiting for one if need be. False if there is nothing to wait for. */
export function runNextEvent({ unreferenced = false } = {}): boolean {
  if (turn.length === 0) {
    const pending = [...watches.keys(), ...timers.keys(), ...immediates];
    if (!pending.some(({ referenced }) => referenced || unreferenced)) return false;
    turn = [...readyWatches(), ...dueTimers(), ...immediates].reverse();
  }
  const next = turn.pop();
  if (next && (watches.has(next) || immediates.has(next) || timers.get(next)! <= milliseconds())) next.fire();
  return true;
}

/** Runs the first task of `setImmediate`, which needs nothing of the host. False if there is none. */
export function runImmediate(): boolean {
  const [first] = immediates;
  first?.fire();
  return first !== undefined;
}

export function forgetTimers(): void {
  timers.clear();
  immediates.clear();
}

function readyWatches(): Pending[] {
  let delay = immediates.size > 0 ? 0 : Infinity;
  if (timers.size > 0) {
    const now = milliseconds();
    for (const due of timers.values()) delay = Math.min(delay, Math.max(0, due - now));
  }
  if (delay === 0 && watches.size === 0) return [];
  using alarm = delay < Infinity ? subscribeDuration(BigInt(Math.ceil(delay * 1e6))) : undefined;
  const watching = [...watches.keys()];
  const indices = poll(alarm ? [...watches.values(), alarm] : [...watches.values()]);
  return Array.from(indices, (index) => watching[index]).filter(Boolean);
}

function dueTimers(): Pending[] {
  if (timers.size === 0) return [];
  const now = milliseconds();
  const due = [...timers].filter(([, time]) => time <= now);
  return due.sort(([, one], [, other]) => one - other).map(([timer]) => timer);
}
