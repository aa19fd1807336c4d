/** `node:diagnostics_channel`. The runtime itself publishes nothing. */

import type { AsyncLocalStorage } from "node:async_hooks";

type Name = string | symbol;
type Subscriber = (message: unknown, name: Name) => void;
type Step = (...args: unknown[]) => unknown;
type Trace = { result?: unknown; error?: unknown };

class Channel {
  readonly name: Name;
  #subscribers: Subscriber[] = [];
  readonly #stores = new Map<AsyncLocalStorage<unknown>, (message: unknown) => unknown>();

  constructor(name: Name) {
    this.name = name;
  }

  get hasSubscribers(): boolean {
    return this.#subscribers.length + this.#stores.size > 0;
  }

  subscribe(subscriber: Subscriber): void {
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber: Subscriber): boolean {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) subscriber(message, this.name);
  }

  bindStore(store: AsyncLocalStorage<unknown>, transform = (message: unknown) => message): void {
    this.#stores.set(store, transform);
  }

  unbindStore(store: AsyncLocalStorage<unknown>): boolean {
    return this.#stores.delete(store);
  }

  runStores(message: unknown, step: Step, receiver?: unknown, ...args: unknown[]): unknown {
    const innermost = (): unknown => (this.publish(message), step.apply(receiver, args));
    return [...this.#stores].reduce(
      (inner, [store, transform]) =>
        () =>
          store.run(transform(message), inner),
      innermost,
    )();
  }
}

const channels = new Map<Name, Channel>();

function channel(name: Name): Channel {
  if (!channels.has(name)) channels.set(name, new Channel(name));
  return channels.get(name)!;
}

const PHASES = ["start", "end", "asyncStart", "asyncEnd", "error"] as const;
type Phases<T> = Record<(typeof PHASES)[number], T>;

function tracingChannel(source: string | Phases<Channel>): object {
  const named = PHASES.map((phase) => [
    phase,
    typeof source === "string" ? channel(`tracing:${source}:${phase}`) : source[phase],
  ]);
  const phases: Phases<Channel> = Object.fromEntries(named);
  const fail = (trace: Trace, error: unknown): never => {
    phases.error.publish(Object.assign(trace, { error }));
    throw error;
  };
  const traced = (trace: Trace, step: () => unknown): unknown =>
    phases.start.runStores(trace, () => {
      try {
        return step();
      } catch (error) {
        return fail(trace, error);
      } finally {
        phases.end.publish(trace);
      }
    });
  return {
    ...phases,
    get hasSubscribers() {
      return PHASES.some((phase) => phases[phase].hasSubscribers);
    },
    subscribe: (all: Phases<Subscriber>) =>
      PHASES.forEach((phase) => all[phase] && phases[phase].subscribe(all[phase])),
    unsubscribe: (all: Phases<Subscriber>) =>
      PHASES.map((phase) => !all[phase] || phases[phase].unsubscribe(all[phase])).every(Boolean),
    traceSync: (step: Step, trace: Trace = {}, receiver?: unknown, ...args: unknown[]) =>
      traced(trace, () => (trace.result = step.apply(receiver, args))),
    tracePromise: (step: Step, trace: Trace = {}, receiver?: unknown, ...args: unknown[]) =>
      traced(trace, () =>
        Promise.resolve(step.apply(receiver, args))
          .then(
            (result) => (trace.result = result),
            (error) => fail(trace, error),
          )
          .finally(() => [phases.asyncStart, phases.asyncEnd].forEach((phase) => phase.publish(trace))),
      ),
  };
}

export default {
  Channel,
  channel,
  hasSubscribers: (name: Name) => channel(name).hasSubscribers,
  subscribe: (name: Name, subscriber: Subscriber) => channel(name).subscribe(subscriber),
  tracingChannel,
  unsubscribe: (name: Name, subscriber: Subscriber) => channel(name).unsubscribe(subscriber),
} as object;
