import type { OutputStream } from "wasi:io/streams@0.2.12";

/** The most that WASI takes in one blocking write. */
const WRITE = 4096;

export function writeAll(stream: OutputStream, bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; at += WRITE) stream.blockingWriteAndFlush(bytes.slice(at, at + WRITE));
}
