/** `node:worker_threads`, as the only thread sees it. */

import EventEmitter from "node:events";

import { MessageEvent } from "../event-target.js";

class MessagePort extends EventEmitter {
  other: MessagePort | undefined;
  onmessage: ((event: MessageEvent) => void) | null = null;

  postMessage(value: unknown): void {
    const [{ other }, data] = [this, structuredClone(value)];
    setImmediate(() => {
      const event = new MessageEvent("message", { data });
      other?.emit("message", data);
      other?.emit("web:message", event);
      other?.onmessage?.(event);
    });
  }

  addEventListener(type: string, listener: () => void): void {
    this.on(`web:${type}`, listener);
  }

  removeEventListener(type: string, listener: () => void): void {
    this.off(`web:${type}`, listener);
  }

  close(): void {
    for (const port of this.other ? [this.other, this] : []) {
      port.other = undefined;
      setImmediate(() => port.emit("close"));
    }
  }

  // A port is always started, and never keeps the loop going.
  start(): void {}
  ref(): void {}
  unref(): void {}
}

class MessageChannel {
  readonly port1 = new MessagePort();
  readonly port2 = new MessagePort();

  constructor() {
    [this.port1.other, this.port2.other] = [this.port2, this.port1];
  }
}

Object.assign(globalThis, { MessageChannel, MessagePort });

export default {
  MessageChannel,
  MessagePort,
  isMainThread: true,
  // Nothing can be sent to another thread anyway.
  markAsUncloneable(): void {},
  parentPort: null,
  threadId: 0,
  workerData: null,
} as object;
