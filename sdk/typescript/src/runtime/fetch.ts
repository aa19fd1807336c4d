/** `fetch`. */

import { STATUS_CODES } from "unenv/node/internal/http/constants";

import { type Destination, dispatch } from "./dispatcher.js";
import { Download } from "./download.js";
import { fromLatin1 } from "./encoding.js";
import { Exchange, HttpError } from "./exchange.js";
import { CACHE_HEADERS, DISPATCHER, Request, type RequestInit, Response } from "./messages.js";
import { noteEffect } from "./snapshot.js";

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 20;
const BODILESS = [204, 205, 304];

interface Hop extends Destination {
  body: Uint8Array;
}

export function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  noteEffect("network", "fetch is called");
  return new Promise<Response>((resolve) => resolve(follow(new Request(input, init)))).catch(explain);
}

async function follow(request: Request): Promise<Response> {
  const { method, headers, redirect, signal, [DISPATCHER]: dispatcher } = request;
  if (request.url.startsWith("data:")) return embedded(request.url.split("#")[0]);
  for (const [name, value] of Object.entries({ accept: "*/*", ...CACHE_HEADERS[request.cache] })) {
    if (!headers.has(name)) headers.set(name, value);
  }
  let hop: Hop = { url: new URL(request.url), method, headers, body: await request.bytes() };
  for (let count = 0; count <= MOST_REDIRECTS; count++) {
    if (hop.url.username || hop.url.password) throw new HttpError("a URL may not hold a user name or password");
    const sent = dispatcher ? { ...hop, ...(await dispatch(dispatcher, hop)) } : hop;
    signal.throwIfAborted();
    const response = await exchange(sent, signal);
    const location = REDIRECTS.includes(response.status) && response.headers.get("location");
    if (!location || redirect === "manual")
      return Object.assign(response, { url: hop.url.href, redirected: count > 0, type: "basic" });
    await response.body?.cancel();
    if (redirect === "error") throw new HttpError("the server redirected the request");
    hop = redirected(hop, response.status, new URL(location, hop.url));
  }
  throw new HttpError(`there were more than ${MOST_REDIRECTS} redirects`);
}

function embedded(url: string): Response {
  const [, type, base64, data] = /^data: *(.*?) *(; *base64)?,(.*)$/is.exec(url) ?? [];
  if (data === undefined) throw new HttpError("a data URL needs a comma");
  const text = data.replace(/%[\da-f]{2}/gi, unescape);
  const headers = { "content-type": type.replace(/^;/, "text/plain;") || "text/plain;charset=US-ASCII" };
  const response = new Response(fromLatin1(base64 ? atob(text) : text), { headers, statusText: "OK" });
  return Object.assign(response, { url, type: "basic" });
}

function redirected(hop: Hop, status: number, url: URL): Hop {
  const { method, headers } = hop;
  if (url.origin !== hop.url.origin) {
    for (const name of ["authorization", "proxy-authorization", "cookie"]) headers.delete(name);
  }
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  if (!becomesGet) return { ...hop, url };
  for (const name of ["type", "encoding", "language", "location"]) headers.delete(`content-${name}`);
  return { url, method: "GET", headers, body: new Uint8Array() };
}

async function exchange({ url, method, headers, body }: Hop, signal: AbortSignal): Promise<Response> {
  if (body.length > 0 && (method === "GET" || method === "HEAD"))
    throw new HttpError(`a ${method} request can't have a body`);
  // Without a length the body goes in chunks, which some servers refuse.
  if (body.length > 0 || /^(POST|PUT|PATCH)$/.test(method))
    headers.set("content-length", String(body.length));
  else headers.delete("content-length");

  const exchange = new Exchange({ url, path: url.pathname + url.search, method, headers });
  const abort = (): void => void exchange.close(signal.reason);
  const close = (): void => {
    signal.removeEventListener("abort", abort);
    exchange.close(null);
  };
  const fail = (error: unknown): never => {
    close();
    return explain(error);
  };
  signal.addEventListener("abort", abort);
  void exchange.send(body, true);
  const head = await exchange.response().catch(fail);
  const init = { ...head, statusText: STATUS_CODES[head.status] };
  const download = new Download(() => exchange.receive().then((chunk) => chunk ?? void close(), fail), close);
  return new Response(method === "HEAD" || BODILESS.includes(head.status) ? null : download, init);
}

function explain(error: unknown): never {
  throw error instanceof HttpError
    ? new TypeError(`fetch failed: ${error.message}`, { cause: error })
    : error;
}
