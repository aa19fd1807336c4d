/** `process.stdin`, `stdout` and `stderr`. A handle opened by the builder would mean nothing to the host. */

import { Buffer } from "node:buffer";
import { Readable, Writable } from "node:stream";
import { getStderr } from "wasi:cli/stderr@0.2.12";
import { getStdin } from "wasi:cli/stdin@0.2.12";
import { getStdout } from "wasi:cli/stdout@0.2.12";
import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

import { decodeUtf8, encodeUtf8 } from "../encoding.js";
import { building } from "../snapshot.js";
import { read, writeAll } from "../streams.js";

export class Input extends Readable {
  readonly fd = 0;
  /** The client has gone. */
  isClosed = false;
  #stream?: InputStream;
  #isWanted = false;

  override _read(): void {
    this.#isWanted = building;
    if (building) return;
    read((this.#stream ??= getStdin())).then(
      (bytes) => {
        this.isClosed = !bytes;
        this.push(bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : null);
      },
      (error) => this.destroy(error),
    );
  }

  /** Begins the read that start-up asked for in the builder. */
  open(): void {
    if (this.#isWanted) this._read();
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

export class Output extends Writable {
  readonly fd: 1 | 2;
  #stream?: OutputStream;
  #held: Uint8Array[] = [];

  constructor(fd: 1 | 2) {
    super({ decodeStrings: false });
    this.fd = fd;
  }

  override _write(chunk: string | Uint8Array, encoding: BufferEncoding, done: () => void): void {
    if (typeof chunk !== "string") this.#send(chunk);
    else this.#send(encoding === "utf8" ? encodeUtf8(chunk) : Buffer.from(chunk, encoding));
    done();
  }

  /** What start-up has printed in the builder. */
  get held(): string {
    return decodeUtf8(Buffer.concat(this.#held));
  }

  open(): void {
    for (const bytes of this.#held.splice(0)) this.#send(bytes);
  }

  #send(bytes: Uint8Array): void {
    if (building) this.#held.push(new Uint8Array(bytes));
    else writeAll((this.#stream ??= this.fd === 1 ? getStdout() : getStderr()), bytes);
  }
}
