/** The monotonic clock. It stands at 0 while building, so that timers and readings survive the snapshot. */

import { now } from "wasi:clocks/monotonic-clock@0.2.12";

import { building } from "./snapshot.js";

let origin: bigint | undefined;

export function nanoseconds(): bigint {
  if (building) return 0n;
  const reading = now();
  return reading - (origin ??= reading);
}

export function milliseconds(): number {
  return Number(nanoseconds()) / 1e6;
}
