/** The event loop. The engine's own runs only under the async component ABI, which costs more for each call. */

import { now, subscribeDuration } from "wasi:clocks/monotonic-clock@0.2.12";
import { type Pollable, poll } from "wasi:io/poll@0.2.12";

type Task = () => void;

let microtasks: Task[] = [];
let lastTimer = 0;
const timers = new Map<number, { due: number; task: Task }>();
const waiting = new Map<Pollable, Task>();

export function milliseconds(): number {
  return Number(now()) / 1e6;
}

export function queueMicrotask(task: Task): void {
  microtasks.push(task);
}

export function setTimeout<Args extends unknown[]>(
  task: (...args: Args) => void,
  delay = 0,
  ...args: Args
): number {
  timers.set(++lastTimer, { due: milliseconds() + (Number(delay) || 0), task: () => task(...args) });
  return lastTimer;
}

export function setInterval<Args extends unknown[]>(
  task: (...args: Args) => void,
  delay = 0,
  ...args: Args
): number {
  const id = setTimeout(function repeat() {
    timers.set(id, { due: milliseconds() + (Number(delay) || 0), task: repeat });
    task(...args);
  }, delay);
  return id;
}

export function clearTimeout(id: number): void {
  timers.delete(id);
}

/** Settles when `pollable` is ready or `signal` aborts, and drops `pollable`. */
export function ready(pollable: Pollable, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (): void => {
      waiting.delete(pollable);
      signal.removeEventListener("abort", settle);
      pollable[Symbol.dispose]();
      if (signal.aborted) reject(signal.reason);
      else resolve();
    };
    waiting.set(pollable, settle);
    signal.addEventListener("abort", settle);
    if (signal.aborted) settle();
  });
}

export function runMicrotasks(): void {
  while (microtasks.length > 0) {
    const batch = microtasks;
    microtasks = [];
    for (const task of batch) task();
  }
}

/** Waits for the next timer or I/O and runs its task. False if there is nothing to wait for. */
export function runNextEvent(): boolean {
  const [id, timer] = earliestTimer() ?? [];
  if (!timer && waiting.size === 0) return false;
  using alarm = timer && subscribeDuration(BigInt(Math.ceil(Math.max(0, timer.due - milliseconds()) * 1e6)));
  const pollables = alarm ? [...waiting.keys(), alarm] : [...waiting.keys()];
  for (const pollable of Array.from(poll(pollables), (index) => pollables[index])) waiting.get(pollable)?.();
  if (timer && timer.due <= milliseconds()) {
    timers.delete(id as number);
    timer.task();
  }
  return true;
}

/** A time taken at build time means nothing to the clock of a call. */
export function forgetTimers(): void {
  timers.clear();
}

function earliestTimer(): [number, { due: number; task: Task }] | undefined {
  let earliest;
  for (const entry of timers) if (!earliest || entry[1].due < earliest[1].due) earliest = entry;
  return earliest;
}
