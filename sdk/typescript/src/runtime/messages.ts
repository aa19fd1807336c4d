/** `Request` and `Response`. */

import { Blob, bytesOf, streamOf } from "./blob.js";
import type { Dispatcher } from "./dispatcher.js";
import { Download } from "./download.js";
import { TextDecoder, TextEncoder, concat, toBytes } from "./encoding.js";
import { FormData, multipart } from "./form-data.js";
import { unsupported } from "./unsupported.js";

type BodyInit =
  Chunk | ArrayBuffer | URLSearchParams | Blob | FormData | Download | AsyncIterable<Chunk> | null;
type Streams = { from<T>(chunks: AsyncIterable<T>): ReadableStream<T> };
type Chunk = string | ArrayBufferView;
type HeadersInit = ConstructorParameters<typeof Headers>[0];

class Body {
  readonly headers: Headers;
  #used = false;
  #source: Uint8Array | Download | ReadableStream<Uint8Array> | null;

  constructor(body: BodyInit, headers: HeadersInit) {
    this.headers = new Headers(headers);
    if (body instanceof FormData) body = multipart(body);
    if (body === null || body instanceof Download || body instanceof ReadableStream) {
      this.#source = body;
    } else if (body instanceof Blob) {
      this.#source = bytesOf(body).slice();
      if (body.type && !this.headers.has("content-type")) this.headers.set("content-type", body.type);
    } else if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
      // The caller may go on to use its buffer for something else.
      this.#source = toBytes(body).slice();
    } else if (typeof body === "object" && Symbol.asyncIterator in body) {
      this.#source = (ReadableStream as unknown as Streams).from(encoded(body));
    } else {
      this.#source = new TextEncoder().encode(String(body));
      const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
      if (!this.headers.has("content-type")) this.headers.set("content-type", `${type};charset=UTF-8`);
    }
  }

  get body(): ReadableStream<Uint8Array> | null {
    const source = this.#source;
    if (source === null || source instanceof ReadableStream) return source;
    return (this.#source = source instanceof Download ? source.stream() : streamOf(source));
  }

  get bodyUsed(): boolean {
    return this.#used || (this.#source instanceof ReadableStream && this.#source.locked);
  }

  async bytes(): Promise<Uint8Array> {
    if (this.#source === null) return new Uint8Array();
    if (this.bodyUsed) throw new TypeError("The body has been read already.");
    this.#used = true;
    if (this.#source instanceof Uint8Array) return this.#source;
    if (this.#source instanceof Download) return this.#source.bytes();
    const chunks = [];
    for await (const chunk of this.#source) chunks.push(toBytes(chunk));
    return concat(chunks);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).slice().buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type")?.replaceAll("; ", ";") });
  }

  async formData(): Promise<FormData> {
    const type = this.headers.get("content-type");
    if (!type?.startsWith("application/x-www-form-urlencoded")) throw unsupported(`formData of ${type}`);
    const form = new FormData();
    for (const [name, value] of new URLSearchParams(await this.text())) form.append(name, value);
    return form;
  }

  protected copyBody(): BodyInit {
    if (this.bodyUsed) throw new TypeError("The body has been read already.");
    if (this.#source === null || this.#source instanceof Uint8Array) return this.#source;
    const [kept, copy] = this.body!.tee();
    this.#source = kept;
    return copy;
  }
}

async function* encoded(chunks: AsyncIterable<Chunk>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks)
    yield typeof chunk === "string" ? new TextEncoder().encode(chunk) : toBytes(chunk);
}

/** What each mode asks of the caches on the way. A plugin has no cache of its own. */
export const CACHE_HEADERS: Record<string, Record<string, string>> = {
  default: {},
  "force-cache": {},
  "no-cache": { "cache-control": "max-age=0" },
  "no-store": { "cache-control": "no-cache", pragma: "no-cache" },
  reload: { "cache-control": "no-cache", pragma: "no-cache" },
};

export const DISPATCHER = Symbol("dispatcher");

export interface RequestInit {
  credentials?: string;
  cache?: string;
  dispatcher?: Dispatcher;
  integrity?: string;
  referrer?: string;
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit;
  redirect?: "follow" | "manual" | "error";
  signal?: AbortSignal | null;
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: NonNullable<RequestInit["redirect"]>;
  readonly signal: AbortSignal;
  readonly cache: string;
  readonly [DISPATCHER]?: Dispatcher;
  /** It has no effect, as in Node, which keeps no cookies either. */
  readonly credentials: string;

  constructor(input: string | URL | Request, init: RequestInit = {}) {
    const base = input instanceof Request ? input : undefined;
    super(init.body ?? base?.copyBody() ?? null, init.headers ?? base?.headers);
    this.url = base?.url ?? new URL(String(input)).href;
    this.method = (init.method ?? base?.method ?? "GET").toUpperCase();
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    this.signal = init.signal ?? base?.signal ?? new AbortController().signal;
    this.cache = init.cache ?? base?.cache ?? "default";
    this.credentials = init.credentials ?? base?.credentials ?? "same-origin";
    this[DISPATCHER] = init.dispatcher ?? base?.[DISPATCHER];
    for (const name of ["integrity", "referrer"] as const) {
      if (init[name] && init[name] !== "about:client") throw unsupported(`The option ${name} of fetch`);
    }
    if (!Object.hasOwn(CACHE_HEADERS, this.cache)) throw unsupported(`The cache mode ${this.cache} of fetch`);
    if (!["follow", "manual", "error"].includes(this.redirect))
      throw new TypeError(`${this.redirect} is not a value of the option redirect.`);
  }

  clone(): Request {
    return new Request(this);
  }
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  type = "default";
  url = "";
  redirected = false;

  constructor(body: BodyInit = null, { status = 200, statusText = "", headers }: ResponseInit = {}) {
    super(body, headers);
    this.status = status;
    this.statusText = statusText;
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const response = new Response(new TextEncoder().encode(JSON.stringify(value)), init);
    if (!response.headers.has("content-type")) response.headers.set("content-type", "application/json");
    return response;
  }

  static error(): Response {
    return Object.assign(new Response(null, { status: 0 }), { type: "error" });
  }

  static redirect(url: string | URL, status = 302): Response {
    return new Response(null, { status, headers: { location: new URL(url).href } });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    const { type, url, redirected } = this;
    return Object.assign(new Response(this.copyBody(), this), { type, url, redirected });
  }
}
