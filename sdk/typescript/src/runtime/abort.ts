import { Event, EventTarget } from "./event-target.js";
import { setTimeout } from "./timers.js";

function abort(
  signal: AbortSignal,
  reason: unknown = new DOMException("This operation was aborted", "AbortError"),
): void {
  if (signal.aborted) return;
  Object.assign(signal, { aborted: true, reason });
  const event = Object.assign(new Event("abort"), { target: signal });
  signal.onabort?.(event);
  signal.dispatchEvent(event);
}

export class AbortSignal extends EventTarget {
  aborted = false;
  reason: unknown;
  onabort: ((event: Event) => void) | null = null;

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal();
    abort(signal, reason);
    return signal;
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal();
    const message = "The operation was aborted due to timeout";
    setTimeout(() => abort(signal, new DOMException(message, "TimeoutError")), delay).unref();
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason);
      else source.addEventListener("abort", () => abort(signal, source.reason), { signal });
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
