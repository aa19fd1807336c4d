/** `ClientRequest`. */

import EventEmitter from "node:events";
import { Writable } from "node:stream";

import { Exchange } from "../../exchange.js";
import { noteEffect } from "../../snapshot.js";
import { unsupported } from "../../unsupported.js";
import { Buffer, dataOf } from "../buffer.js";
import { abortError, coded } from "../errors.js";
import { IdleTimer } from "../net/idle-timer.js";
import { checkTlsOptions } from "../net/tls-options.js";
import { validateHeaderName, validateHeaderValue } from "./headers.js";
import { IncomingMessage } from "./response.js";

type Value = string | number | string[];
type Done = (error?: Error | null) => void;

export interface RequestOptions {
  agent?: { proxy?: unknown; options?: object } | false;
  auth?: string;
  headers?: Record<string, Value> | string[];
  host?: string;
  hostname?: string;
  method?: string;
  path?: string;
  port?: string | number;
  protocol?: string;
  signal?: AbortSignal;
  socketPath?: string;
  timeout?: number;
}

/** Stands for the connection, which the host holds. Packages set options on it and wait for its timeout. */
function socketOf(request: ClientRequest): EventEmitter {
  const socket: EventEmitter = Object.assign(new EventEmitter(), {
    connecting: false,
    encrypted: request.protocol === "https:",
    destroy: (error?: Error) => request.destroy(error),
    setTimeout: (delay: number, callback?: () => void) => (request.setTimeout(delay, callback), socket),
    ...Object.fromEntries(["setKeepAlive", "setNoDelay", "ref", "unref"].map((name) => [name, () => socket])),
  });
  return socket;
}

export class ClientRequest extends Writable {
  readonly method: string;
  readonly protocol: string;
  readonly host: string;
  readonly socket: EventEmitter;
  path: string;
  aborted = false;
  headersSent = false;
  res: IncomingMessage | undefined;
  readonly #url: URL;
  readonly #headers = new Map<string, Value>();
  readonly #idle = new IdleTimer(() =>
    [this.socket, this, this.res].forEach((each) => each?.emit("timeout")),
  );
  #exchange: Exchange | undefined;
  #written = false;

  constructor(options: RequestOptions, protocol = "http:") {
    super({ autoDestroy: false });
    noteEffect("network", "A request is sent");
    check(options, protocol);
    const { headers, auth, timeout, signal } = options;
    this.method = (options.method ?? "GET").toUpperCase();
    this.protocol = protocol;
    this.host = options.hostname || options.host || "localhost";
    this.path = options.path || "/";
    this.#url = new URL(`${protocol}//${/^[^[].*:.*:|^::/.test(this.host) ? `[${this.host}]` : this.host}`);
    if (options.port) this.#url.port = String(options.port);
    this.socket = socketOf(this);
    if (auth) this.setHeader("authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    if (!Array.isArray(headers))
      for (const [name, value] of Object.entries(headers ?? {})) this.setHeader(name, value);
    else
      for (let at = 0, flat = headers.flat(); at < flat.length; at += 2)
        this.appendHeader(flat[at], flat[at + 1]);
    if (timeout) this.setTimeout(timeout);
    if (signal?.aborted) this.destroy(abortError(signal));
    signal?.addEventListener("abort", () => this.destroy(abortError(signal)), { once: true });
    process.nextTick(() => this.emit("socket", this.socket));
  }

  setHeader(name: string, value: Value): this {
    if (this.headersSent)
      throw coded(new Error("The headers have been sent already."), "ERR_HTTP_HEADERS_SENT");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  appendHeader(name: string, value: Value): this {
    return this.setHeader(name, [this.getHeader(name) ?? [], value].flat().map(String));
  }

  getHeader(name: string): Value | undefined {
    return this.#headers.get(name.toLowerCase());
  }

  getHeaders(): Record<string, Value> {
    return Object.fromEntries(this.#headers);
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  removeHeader(name: string): void {
    this.#headers.delete(name.toLowerCase());
  }

  flushHeaders(): void {
    this.write("");
  }

  setTimeout(delay: number, callback?: () => void): this {
    this.#idle.set(delay);
    return callback ? this.once("timeout", callback) : this;
  }

  // These are the host's to decide.
  setNoDelay(): void {}
  setSocketKeepAlive(): void {}

  abort(): void {
    if (!this.aborted) process.nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  /** A body that is given whole is sent with its length, and any other in chunks. */
  override end(...args: unknown[]): this {
    const [data, encoding] = args.filter((arg) => typeof arg !== "function");
    if (
      !this.#written &&
      !this.headersSent &&
      !this.hasHeader("content-length") &&
      !this.hasHeader("transfer-encoding")
    ) {
      const { length } = dataOf(data ?? "", encoding as string);
      if (length > 0 || /^(POST|PUT|PATCH)$/.test(this.method)) this.setHeader("content-length", length);
    }
    return Reflect.apply(super.end, this, args);
  }

  override _write(chunk: Buffer, _: unknown, done: Done): void {
    this.#written = true;
    this.#send(chunk, false, done);
  }

  override _final(done: Done): void {
    this.#send(new Uint8Array(), true, done);
  }

  override _destroy(error: Error | null, done: Done): void {
    const hangUp = coded(new Error(this.res ? "aborted" : "socket hang up"), "ECONNRESET");
    this.#idle.set(0);
    this.#exchange?.close(hangUp);
    if (this.res && !this.res.complete) this.res.destroy(hangUp);
    done(error ?? (this.res || this.aborted ? null : hangUp));
  }

  async receive(): Promise<Uint8Array | undefined> {
    const bytes = await this.#exchange!.receive();
    if (bytes) this.#idle.refresh();
    else this.#idle.set(0);
    return bytes;
  }

  #send(bytes: Uint8Array, isLast: boolean, done: Done): void {
    try {
      this.#exchange ??= this.#start();
    } catch (error) {
      return void this.destroy(error as Error);
    }
    this.#idle.refresh();
    void this.#exchange.send(bytes, isLast).then(() => done());
  }

  #start(): Exchange {
    this.headersSent = true;
    const headers = [...this.#headers].flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [name, String(value)]),
    );
    const exchange = new Exchange({ url: this.#url, path: this.path, method: this.method, headers });
    exchange.response().then(
      // Outside the promise, so that a listener's exception is an uncaught one.
      ({ status, headers }) =>
        process.nextTick(() => this.#respond(IncomingMessage.of(this, status, headers))),
      (error) => this.destroy(error),
    );
    return exchange;
  }

  #respond(response: IncomingMessage): void {
    if (this.destroyed) return;
    this.res = response;
    this.#idle.refresh();
    if (!this.emit("response", response)) response.resume();
    // A short body is then read to its end, which frees the connection even if nothing looks at it.
    response.read(0);
  }
}

function check(options: RequestOptions, protocol: string): void {
  if ((options.protocol || protocol) !== protocol) {
    const message = `Protocol "${options.protocol}" not supported. Expected "${protocol}"`;
    throw coded(new TypeError(message), "ERR_INVALID_PROTOCOL");
  }
  const { proxy, options: agentOptions } = options.agent || {};
  if (options.socketPath) throw unsupported("The option socketPath of a request");
  if (proxy) throw unsupported("An agent for a proxy", "Set HTTPS_PROXY for cubby itself.");
  if (protocol === "https:") checkTlsOptions("https.request", { ...agentOptions, ...options });
}
