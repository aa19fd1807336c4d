/** `EventTarget` and its events. As in Node there is no tree, so nothing bubbles. */

import { milliseconds } from "./clock.js";
import { nextTick } from "./loop.js";

type Listener = ((event: Event) => void) | { handleEvent(event: Event): void };
type Options = { once?: boolean; signal?: { aborted: boolean } & Pick<EventTarget, "addEventListener"> };

const stopped = new WeakSet<object>();

export class Event {
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly timeStamp = milliseconds();
  defaultPrevented = false;
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;

  constructor(type: string, init?: { bubbles?: boolean; cancelable?: boolean }) {
    this.type = String(type);
    this.bubbles = Boolean(init?.bubbles);
    this.cancelable = Boolean(init?.cancelable);
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {}

  stopImmediatePropagation(): void {
    stopped.add(this);
  }
}

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, init?: { detail?: unknown; cancelable?: boolean }) {
    super(type, init);
    this.detail = init?.detail ?? null;
  }
}

export class MessageEvent extends Event {
  readonly data: unknown;
  readonly origin: string;
  readonly lastEventId: string;

  constructor(
    type: string,
    init?: { data?: unknown; origin?: string; lastEventId?: string; cancelable?: boolean },
  ) {
    super(type, init);
    this.data = init?.data ?? null;
    this.origin = init?.origin ?? "";
    this.lastEventId = init?.lastEventId ?? "";
  }
}

export let listenersOf: (target: EventTarget, type: string) => Listener[];

export class EventTarget {
  /** For each type, its listeners and whether each listens only once. */
  #listeners: Map<string, Map<Listener, boolean>> | undefined;

  static {
    listenersOf = (target, type) => [...(target.#listeners?.get(type)?.keys() ?? [])];
  }

  addEventListener(type: string, listener: Listener | null, options?: Options): void {
    if (!listener || options?.signal?.aborted) return;
    const listeners = (this.#listeners ??= new Map()).get(type) ?? new Map();
    this.#listeners.set(type, listeners);
    if (!listeners.has(listener)) listeners.set(listener, Boolean(options?.once));
    options?.signal?.addEventListener("abort", () => listeners.delete(listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    this.#listeners?.get(type)?.delete(listener);
  }

  dispatchEvent(event: Event): boolean {
    const listeners = this.#listeners?.get(event.type) ?? new Map<Listener, boolean>();
    event.target = event.currentTarget = this;
    for (const [listener, once] of [...listeners]) {
      if (stopped.has(event) || !listeners.has(listener)) continue;
      if (once) listeners.delete(listener);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        nextTick(() => {
          throw error;
        });
      }
    }
    event.currentTarget = null;
    return !event.defaultPrevented;
  }
}
