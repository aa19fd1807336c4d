/** Runs an instance's one request to its end. */

import context from "cubby:plugin/context@0.1.0";
import state from "cubby:plugin/state@0.1.0";

import { Failed } from "../errors.js";
import { type Outcome, serve, stopFor } from "../request.js";
import { runMicrotasks, runNextEvent } from "./loop.js";
import { throwUnhandled } from "./promise.js";

export function run<T>(handler: () => T | Promise<T>): T {
  let outcome: Outcome<T> | undefined;
  serve({ context, state }, handler, (first) => (outcome ??= first));
  try {
    runMicrotasks();
    while (!outcome && runNextEvent({ unreferenced: true })) runMicrotasks();
    throwUnhandled();
    if (!outcome) throw new Failed("The handler waits for a promise that nothing will settle.");
  } catch (error) {
    if (!outcome || "value" in outcome) outcome = { stop: stopFor(error) };
  }
  if ("value" in outcome) return outcome.value;
  // The engine makes what is thrown the `err` of the result.
  throw outcome.stop;
}
