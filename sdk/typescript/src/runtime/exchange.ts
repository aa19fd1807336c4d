/** One request and its response over `wasi:http`, for `fetch` and `node:http`. */

import { handle } from "wasi:http/outgoing-handler@0.2.12";
import {
  type ErrorCode,
  Fields,
  type FutureIncomingResponse,
  OutgoingBody,
  OutgoingRequest,
  httpErrorCode,
} from "wasi:http/types@0.2.12";
import type { InputStream, IoError, OutputStream } from "wasi:io/streams@0.2.12";

import { payload } from "../wit.js";
import { fromLatin1, toLatin1 } from "./encoding.js";
import { ready } from "./loop.js";
import { noteEffect } from "./snapshot.js";
import { read, write } from "./streams.js";

/** The host keeps the connections, and refuses a request that says how. */
const CONNECTION_HEADERS = ["connection", "keep-alive", "transfer-encoding", "te"];

/** Node's codes for WASI's failures. */
const CODES: [RegExp, string][] = [
  [/^DNS-|not-found/, "ENOTFOUND"],
  [/denied|prohibited/, "EACCES"],
  [/refused/, "ECONNREFUSED"],
  [/timeout/, "ETIMEDOUT"],
  [/terminated|incomplete/, "ECONNRESET"],
  [/^destination-/, "EHOSTUNREACH"],
  [/limit-reached/, "EMFILE"],
];

export class HttpError extends Error {
  readonly code: string;

  constructor(message: string, code = "EINVAL") {
    super(message);
    this.code = code;
  }
}

export interface Head {
  /** The scheme, host and port. */
  url: URL;
  path: string;
  method: string;
  headers: Iterable<[string, string]>;
}

export class Exchange {
  readonly #stop = new AbortController();
  readonly #pending: FutureIncomingResponse;
  /** What has to be dropped, each before the one that precedes it. */
  readonly #held: Disposable[] = [];
  #upload: [OutputStream, OutgoingBody] | undefined;
  #download: InputStream | undefined;

  constructor(head: Head) {
    noteEffect("network", "A request is sent");
    const request = requestOf(head);
    const body = request.body();
    try {
      this.#pending = this.#hold(handle(request, null));
    } catch (error) {
      body[Symbol.dispose]();
      throw failure(payload(error));
    }
    this.#upload = [body.write(), body];
  }

  /** It does not fail: a refusal or an early answer stops the upload, and the response says more. */
  async send(bytes: Uint8Array, isLast: boolean): Promise<void> {
    if (!this.#upload) return;
    const [stream, body] = this.#upload;
    try {
      await write(stream, bytes, this.#stop.signal);
      if (!isLast || !this.#upload) return;
      this.#upload = undefined;
      stream[Symbol.dispose]();
      OutgoingBody.finish(body, null);
    } catch {
      this.#dropUpload();
    }
  }

  async response(): Promise<{ status: number; headers: [string, string][] }> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    await ready(this.#pending.subscribe(), signal);
    signal.throwIfAborted();
    const result = this.#pending.get().val;
    if (result.tag === "err") throw this.close(failure(result.val));
    const response = this.#hold(result.val);
    using fields = response.headers();
    this.#download = this.#hold(this.#hold(response.consume()).stream());
    return {
      status: response.status(),
      headers: fields.entries().map(([name, value]) => [name, toLatin1(value)]),
    };
  }

  /** The next part of the response's body. At its end, the exchange closes. */
  async receive(): Promise<Uint8Array | undefined> {
    const { signal } = this.#stop;
    try {
      return (await read(this.#download!, signal)) ?? void this.close(null);
    } catch (error) {
      signal.throwIfAborted();
      using cause = payload<{ val: IoError }>(error).val;
      const code = httpErrorCode(cause);
      // The host reports a body that was cut short as a fault of the protocol.
      throw this.close(
        failure(code && code.tag !== "HTTP-protocol-error" ? code : { tag: "connection-terminated" }),
      );
    }
  }

  /** Frees the connection. Whatever still waits fails with `reason`. */
  close<T>(reason: T): T {
    this.#stop.abort(reason);
    this.#dropUpload();
    for (const resource of this.#held.splice(0).reverse()) resource[Symbol.dispose]();
    return reason;
  }

  #hold<T extends Disposable>(resource: T): T {
    this.#held.push(resource);
    return resource;
  }

  #dropUpload(): void {
    for (const resource of this.#upload ?? []) resource[Symbol.dispose]();
    this.#upload = undefined;
  }
}

function requestOf({ url, path, method, headers }: Head): OutgoingRequest {
  if (url.protocol !== "https:" && url.protocol !== "http:")
    throw new HttpError("a URL has to begin with https:// or http://");
  const fields = new Fields();
  for (const [name, value] of headers) {
    if (!isLeftToHost(name.toLowerCase(), value, url))
      attempt(() => fields.append(name, fromLatin1(value)), `the header ${name} can't be sent`);
  }
  const request = new OutgoingRequest(fields);
  attempt(() => {
    request.setMethod({ tag: "other", val: method });
    request.setScheme({ tag: url.protocol === "https:" ? "HTTPS" : "HTTP" });
    request.setAuthority(url.host);
    request.setPathWithQuery(path);
  }, "the method or URL can't be sent");
  return request;
}

function isLeftToHost(name: string, value: string, url: URL): boolean {
  // The host decodes a response only if it chose the codings itself, and is much faster at it.
  if (name === "accept-encoding") return value !== "identity";
  if (name === "host") return URL.parse(`${url.protocol}//${value}`)?.host === url.host;
  return CONNECTION_HEADERS.includes(name);
}

function attempt(step: () => void, why: string): void {
  try {
    step();
  } catch {
    throw new HttpError(why);
  }
}

function failure({ tag, val }: ErrorCode): HttpError {
  const message = tag === "internal-error" && typeof val === "string" ? val : tag.replaceAll("-", " ");
  return new HttpError(message, CODES.find(([tags]) => tags.test(tag))?.[1] ?? "EPROTO");
}
