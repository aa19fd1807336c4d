/** `net.Socket`. */

import { Duplex, type DuplexOptions } from "node:stream";

import type { IoError, StreamError } from "wasi:io/streams@0.2.12";
import type { SocketAddress } from "wasi:sockets/tcp-create-socket@0.2.12";

import { payload } from "../../../wit.js";
import { type Watch, ready, watch } from "../../loop.js";
import { noteEffect } from "../../snapshot.js";
import { readNow, write } from "../../streams.js";
import { unsupported } from "../../unsupported.js";
import { asBuffer } from "../buffer.js";
import { coded } from "../errors.js";
import { addressText } from "./addresses.js";
import { Connection } from "./connection.js";
import { IdleTimer } from "./idle-timer.js";

type Done = (error?: Error | null) => void;

export interface ConnectOptions extends DuplexOptions {
  host?: string;
  keepAlive?: boolean;
  path?: string;
  port?: number | string;
  timeout?: number;
}

/** Reads `(options)`, `(port, host, options)` and `(path)`, each with or without a listener. */
export function connectArguments<T extends ConnectOptions>(args: unknown[]): [T, (() => void) | undefined] {
  const [first, host] = args;
  const place = typeof first === "object" ? {} : Number(first) >= 0 ? { port: first } : { path: first };
  const options = Object.assign(
    place,
    typeof host === "string" && { host },
    ...args.filter((arg) => typeof arg === "object"),
  );
  return [options, args.find((arg) => typeof arg === "function") as () => void];
}

export class Socket extends Duplex {
  connecting = false;
  bytesRead = 0;
  bytesWritten = 0;
  /** The name that was asked for, which TLS verifies. */
  protected hostname = "localhost";
  protected readonly stop = new AbortController();
  #connection: Connection | undefined;
  #opened = Promise.withResolvers<Connection>();
  #reading: Watch | undefined;
  #wantsData = false;
  #referenced = true;
  #keepAlive = false;
  readonly #idle = new IdleTimer(() => this.emit("timeout"));

  constructor({ allowHalfOpen = false, signal, highWaterMark }: DuplexOptions = {}) {
    super({ allowHalfOpen, signal, highWaterMark });
  }

  connect(...args: unknown[]): this {
    const [{ host, port, path, timeout, keepAlive }, listener] = connectArguments(args);
    if (path) throw unsupported(`The Unix socket ${path}`, "Connect over TCP.");
    if (!(Number.isInteger(Number(port)) && Number(port) >= 0 && Number(port) < 65536))
      throw coded(new RangeError(`${port} is not a port.`), "ERR_SOCKET_BAD_PORT");
    noteEffect("network", "A connection is opened");
    if (listener) this.once("connect", listener);
    if (timeout) this.setTimeout(timeout);
    if (keepAlive) this.setKeepAlive(true);
    this.hostname = host || "localhost";
    this.adopt(Connection.open(this.hostname, Number(port), this.stop.signal));
    return this;
  }

  get pending(): boolean {
    return !this.#connection;
  }

  get readyState(): string {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  }

  address(): object {
    return this.#connection ? describe(this.#connection.socket.localAddress()) : {};
  }

  setTimeout(delay: number, callback?: () => void): this {
    this.#idle.set(delay);
    return callback && delay ? this.once("timeout", callback) : this;
  }

  setKeepAlive(enabled = false): this {
    this.#keepAlive = Boolean(enabled);
    this.#connection?.socket.setKeepAliveEnabled(this.#keepAlive);
    return this;
  }

  /** WASI has no such option, and it changes only when bytes are sent. */
  setNoDelay(): this {
    return this;
  }

  ref(): this {
    return this.#reference(true);
  }

  unref(): this {
    return this.#reference(false);
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }

  override _read(): void {
    this.#wantsData = true;
    if (!this.#connection || this.#reading) return;
    const [input] = this.#connection.streams!;
    this.#reading = watch(input.subscribe(), () => {
      this.#reading = undefined;
      let bytes: Uint8Array | undefined;
      try {
        bytes = readNow(input);
      } catch (error) {
        // Many servers end TLS without saying so first, which Node takes for an ordinary end.
        const cause = payload<{ val: IoError }>(error).val.toDebugString();
        if (!cause.includes("close_notify")) return void this.destroy(broken("read", error));
      }
      if (bytes?.length === 0) return this._read();
      this.#wantsData = false;
      this.#idle.refresh();
      this.bytesRead += bytes?.length ?? 0;
      this.push(bytes ? asBuffer(bytes) : null);
      // The end is reported even if nothing reads.
      this.read(0);
    });
    this.#reading.referenced = this.#referenced;
  }

  override _write(chunk: Buffer, _: unknown, done: Done): void {
    this.bytesWritten += chunk.length;
    this.#idle.refresh();
    this.#whenOpen(done, ({ streams }) => write(streams![1], chunk, this.stop.signal));
  }

  /** Messages that were corked go out together, or each would wait for the last to be acknowledged. */
  override _writev(chunks: { chunk: Buffer }[], done: Done): void {
    this._write(Buffer.concat(chunks.map(({ chunk }) => chunk)), undefined, done);
  }

  override _final(done: Done): void {
    if (!this.#connection && !this.connecting) return done();
    this.#whenOpen(done, async (connection) => {
      await ready(connection.streams![1].subscribe(), this.stop.signal);
      this.stop.signal.throwIfAborted();
      connection.endOutput();
    });
  }

  override _destroy(error: Error | null, done: Done): void {
    this.connecting = false;
    this.stop.abort(error ?? coded(new Error("The socket is closed."), "ERR_SOCKET_CLOSED"));
    this.#release()?.close();
    done(error);
  }

  /** Node tells whether an error was the cause. */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    return event === "close" ? super.emit(event, Boolean(this.errored)) : super.emit(event, ...args);
  }

  /** Takes the connection of `other`, which then neither reads nor writes. */
  protected async takeFrom(other: Socket): Promise<Connection> {
    if (!other.#connection) await other.#opened.promise;
    this.hostname = other.hostname;
    return other.#release()!;
  }

  protected adopt(opening: Promise<Connection>, events = ["connect", "ready"]): void {
    this.connecting = true;
    opening.then(
      (connection) => {
        if (this.destroyed) return connection.close();
        [this.#connection, this.connecting] = [connection, false];
        const { address, family, port } = describe(connection.remote);
        Object.assign(this, { remoteAddress: address, remoteFamily: family, remotePort: port });
        if (this.#keepAlive) this.setKeepAlive(true);
        this.#opened.resolve(connection);
        process.nextTick(() => {
          for (const event of events) this.emit(event);
          if (this.#wantsData) this._read();
          else if (!this.isPaused()) this.read(0);
        });
      },
      (error) => this.destroy(error),
    );
  }

  #release(): Connection | undefined {
    const connection = this.#connection;
    this.#reading?.cancel();
    this.#idle.set(0);
    this.#connection = this.#reading = undefined;
    return connection;
  }

  #whenOpen(done: Done, step: (connection: Connection) => Promise<void>): void {
    // At once if it can be, since a write is often followed by `destroy`.
    const stepping = this.#connection ? step(this.#connection) : this.#opened.promise.then(step);
    stepping.then(
      () => done(),
      (error) => done(broken("write", error)),
    );
  }

  #reference(referenced: boolean): this {
    this.#referenced = referenced;
    if (this.#reading) this.#reading.referenced = referenced;
    return this;
  }
}

function describe({ tag, val }: SocketAddress): { address: string; family: string; port: number } {
  return { address: addressText(val.address), family: tag === "ipv4" ? "IPv4" : "IPv6", port: val.port };
}

function broken(syscall: "read" | "write", error: unknown): Error {
  if (!("payload" in Object(error))) return error as Error;
  const code = payload<StreamError>(error).tag === "closed" ? "EPIPE" : "ECONNRESET";
  return coded(new Error(`${syscall} ${code}`), code, { syscall });
}
