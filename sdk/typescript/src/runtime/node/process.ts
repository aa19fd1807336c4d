/** `node:process`: the global, made an emitter and given the rest of what programs ask of it. */

import EventEmitter from "node:events";

import { milliseconds, nanoseconds } from "../clock.js";
import { output } from "../console.js";
import { decodeUtf8 } from "../encoding.js";
import { process } from "../system.js";
import { missing } from "../unsupported.js";
import path from "./path.js";

declare const __cqjs: { getMemoryUsage(): { mallocSize: number; memoryUsedSize: number } };

const emitter: EventEmitter = Object.setPrototypeOf(process, EventEmitter.prototype);

function hrtime([seconds, rest] = [0, 0]): [number, number] {
  const elapsed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
  return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
}

function memoryUsage(): NodeJS.MemoryUsage {
  const { mallocSize, memoryUsedSize } = __cqjs.getMemoryUsage();
  return { rss: mallocSize, heapTotal: mallocSize, heapUsed: memoryUsedSize, external: 0, arrayBuffers: 0 };
}

function emitWarning(warning: string | Error, details?: string | { type?: string; code?: string }): void {
  const { type = "Warning", code } = typeof details === "string" ? { type: details } : (details ?? {});
  const error =
    typeof warning === "string" ? Object.assign(new Error(warning), { name: type, code }) : warning;
  process.nextTick(() => {
    output.stderr(`${error}\n`);
    emitter.emit("warning", error);
  });
}

/** It is no whole stream, which would add that module to every plugin that looks at `process`. */
function printer(name: keyof typeof output, fd: number): object {
  return Object.assign(new EventEmitter(), {
    fd,
    writable: true,
    write(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
      output[name](typeof chunk === "string" ? chunk : decodeUtf8(chunk));
      const done = rest.at(-1);
      if (typeof done === "function") process.nextTick(done as () => void);
      return true;
    },
  });
}

Object.assign(process, {
  arch: "wasm32",
  // As for `os.freemem`.
  availableMemory: () => 0,
  constrainedMemory: () => 0,
  chdir(folder: string): void {
    const resolved = path.resolve(folder);
    process.cwd = () => resolved;
  },
  cpuUsage: missing("process.cpuUsage"),
  emitWarning,
  execArgv: [],
  features: {},
  hrtime: Object.assign(hrtime, { bigint: nanoseconds }),
  memoryUsage: Object.assign(memoryUsage, { rss: () => memoryUsage().rss }),
  // The one process of its sandbox.
  pid: 1,
  ppid: 0,
  stderr: printer("stderr", 2),
  stdout: printer("stdout", 1),
  uptime: () => milliseconds() / 1000,
  [Symbol.toStringTag]: "process",
});

export default process;
