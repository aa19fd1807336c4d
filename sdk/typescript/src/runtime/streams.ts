/** Reads and writes the streams of `wasi:io`. A failure is thrown as WASI gives it. */

import type { InputStream, OutputStream, StreamError } from "wasi:io/streams@0.2.12";

import { payload } from "../wit.js";
import { ready } from "./loop.js";

const READ = 1n << 18n;

/** The bytes that have come, which may be none. Undefined at the stream's end. */
export function readNow(stream: InputStream): Uint8Array | undefined {
  try {
    return stream.read(READ);
  } catch (error) {
    if (payload<StreamError>(error).tag === "closed") return undefined;
    throw error;
  }
}

/** The next bytes, or undefined at the stream's end. */
export async function read(stream: InputStream, signal?: AbortSignal): Promise<Uint8Array | undefined> {
  for (;;) {
    signal?.throwIfAborted();
    await ready(stream.subscribe(), signal);
    signal?.throwIfAborted();
    const bytes = readNow(stream);
    if (bytes?.length !== 0) return bytes;
  }
}

/** Writes as much as the stream takes at once, and gives the rest. */
function writeSome(stream: OutputStream, bytes: Uint8Array): Uint8Array {
  const length = Math.min(bytes.length, Number(stream.checkWrite()));
  if (length > 0) stream.write(new Uint8Array(bytes.subarray(0, length)));
  return bytes.subarray(length);
}

/** Blocks until all is written. */
export function writeAll(stream: OutputStream, bytes: Uint8Array): void {
  while (bytes.length > 0) {
    bytes = writeSome(stream, bytes);
    stream.blockingFlush();
  }
}

/** Lets other tasks run while the stream is full. Once `signal` has aborted, `stream` is not touched. */
export async function write(stream: OutputStream, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  for (;;) {
    signal.throwIfAborted();
    bytes = writeSome(stream, bytes);
    if (bytes.length === 0) return;
    await ready(stream.subscribe(), signal);
  }
}
