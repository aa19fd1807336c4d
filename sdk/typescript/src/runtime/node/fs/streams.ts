/** `createReadStream` and `createWriteStream`. */

import { Readable, Writable } from "node:stream";

import { asBuffer } from "../buffer.js";
import { withCallback } from "../callbacks.js";
import { close, open, readChunk, write } from "./descriptors.js";
import { type Options, type Settings, settings } from "./options.js";
import type { PathLike } from "./root.js";

interface StreamSettings extends Settings {
  autoClose?: boolean;
  end?: number;
  fd?: number | { fd: number };
  flags?: string;
  highWaterMark?: number;
  start?: number;
}
type Done = (error?: Error | null) => void;
type FileStream = (Readable | Writable) & { fd: number; pending: boolean };

/** What the two streams share: the fields that Node gives them, and the hooks that open and close the file. */
function lifecycle(path: PathLike, usualFlags: string, given: StreamSettings) {
  const { fd, flags = usualFlags, mode, autoClose = true, highWaterMark = 65536, signal } = given;
  const fields = {
    path,
    fd: typeof fd === "object" ? fd?.fd : fd,
    pending: true,
    close(this: FileStream, done?: () => void): void {
      if (done) this.once("close", done);
      if ("end" in this) this.end();
      else this.destroy();
    },
  };
  const hooks = {
    highWaterMark,
    signal,
    construct(this: unknown, done: Done): void {
      const stream = this as FileStream;
      withCallback(() => void (stream.fd ??= open(path, flags, mode)))((error: Error | null) => {
        stream.pending = error !== null;
        done(error);
        if (!error) for (const event of ["open", "ready"]) stream.emit(event, stream.fd);
      });
    },
    destroy(this: unknown, error: Error | null, done: Done): void {
      const { fd, pending } = this as FileStream;
      if (pending || !autoClose) done(error);
      else withCallback(close)(fd, (failure: Error | null) => done(error ?? failure));
    },
  };
  return { fields, hooks };
}

export class ReadStream extends Readable {
  declare fd: number;
  bytesRead = 0;
  readonly #given: StreamSettings;

  constructor(path: PathLike, options?: Options<StreamSettings>) {
    const given = settings(options);
    const { fields, hooks } = lifecycle(path, "r", given);
    super({ ...hooks, encoding: given.encoding as BufferEncoding });
    this.#given = given;
    Object.assign(this, fields);
  }

  override _read(size: number): void {
    const { start, end = Infinity } = this.#given;
    const position = (start ?? 0) + this.bytesRead;
    const length = Math.max(0, Math.min(size, end + 1 - position));
    withCallback(readChunk)(
      this.fd,
      length,
      start === undefined ? null : position,
      (error: Error | null, bytes: Uint8Array) => {
        if (error) return void this.destroy(error);
        this.bytesRead += bytes.length;
        this.push(bytes.length > 0 ? asBuffer(bytes) : null);
      },
    );
  }
}

export class WriteStream extends Writable {
  declare fd: number;
  bytesWritten = 0;
  readonly #start: number | undefined;

  constructor(path: PathLike, options?: Options<StreamSettings>) {
    const given = settings(options);
    const { fields, hooks } = lifecycle(path, "w", given);
    super({ ...hooks, defaultEncoding: (given.encoding ?? "utf8") as BufferEncoding });
    this.#start = given.start;
    Object.assign(this, fields);
  }

  override _write(chunk: Buffer, _: unknown, done: Done): void {
    const position = this.#start === undefined ? null : this.#start + this.bytesWritten;
    withCallback(() => void (this.bytesWritten += write(this.fd, chunk, { position })))(done);
  }
}
