/** `node:events`: the package, and what Node has added since. */

import EventEmitter from "events/events.js";

import { type EventTarget as Target, listenersOf } from "../event-target.js";
import { abortError, throwIfAborted } from "./errors.js";

type Source = EventEmitter | EventTarget;
type Listener = (...args: unknown[]) => void;
type Options = { signal?: AbortSignal; close?: string[] };

function listen(source: Source, name: string, listener: Listener): () => void {
  if ("on" in source) {
    source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  source.addEventListener(name, listener);
  return () => source.removeEventListener(name, listener);
}

/** Hears `name`, and the failure or abort that would end the wait for it. Gives the function that stops. */
function subscribe(
  source: Source,
  name: string,
  hear: Listener,
  fail: Listener,
  signal?: AbortSignal,
): () => void {
  throwIfAborted(signal);
  const stops = [listen(source, name, hear)];
  if (name !== "error" && "on" in source) stops.push(listen(source, "error", fail));
  if (signal) stops.push(listen(signal, "abort", () => fail(abortError(signal))));
  return () => stops.forEach((stop) => stop());
}

function once(source: Source, name: string, { signal }: Options = {}): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const stop = subscribe(
      source,
      name,
      (...args) => resolve((stop(), args)),
      (error) => reject((stop(), error)),
      signal,
    );
  });
}

function on(source: Source, name: string, { signal, close = [] }: Options = {}): AsyncIterable<unknown[]> {
  const heard: unknown[][] = [];
  let ending: { error?: unknown } | undefined;
  let wake = (): void => {};
  const end = (how: { error?: unknown }): void => {
    ending ??= how;
    stops.forEach((stop) => stop());
    wake();
  };
  const hear: Listener = (...args) => {
    heard.push(args);
    wake();
  };
  const stops = [
    subscribe(source, name, hear, (error) => end({ error }), signal),
    ...close.map((event) => listen(source, event, () => end({}))),
  ];
  return (async function* () {
    try {
      while (heard.length > 0 || !ending) {
        if (heard.length > 0) yield heard.shift()!;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      if ("error" in ending) throw ending.error;
    } finally {
      end({});
    }
  })();
}

export default Object.assign(EventEmitter, {
  on,
  once,
  captureRejectionSymbol: Symbol.for("nodejs.rejection"),
  errorMonitor: Symbol("events.errorMonitor"),
  addAbortListener(signal: AbortSignal, listener: Listener): Disposable {
    if (signal.aborted) queueMicrotask(listener);
    return { [Symbol.dispose]: listen(signal, "abort", listener) };
  },
  getEventListeners: (source: EventEmitter | Target, name: string) =>
    "on" in source ? source.listeners(name) : listenersOf(source, name),
  // An EventTarget here has no limit.
  getMaxListeners: (source: Source) => ("on" in source ? source.getMaxListeners() : 0),
  setMaxListeners(limit: number, ...sources: Source[]): void {
    if (sources.length === 0) EventEmitter.defaultMaxListeners = limit;
    for (const source of sources) if ("on" in source) source.setMaxListeners(limit);
  },
}) as typeof EventEmitter;

const { emit } = EventEmitter.prototype;

EventEmitter.prototype.emit = function (this: EventEmitter, name: string | symbol, ...args: unknown[]) {
  if (name === "error") emit.call(this, EventEmitter.errorMonitor, ...args);
  return emit.call(this, name, ...args);
};
