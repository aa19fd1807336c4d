/** Stands for the package undici, on the runtime's `fetch`. */

import { Readable } from "node:stream";

import { PlainDispatcher } from "../../messages.js";
import { missing, unsupported } from "../../unsupported.js";
import { checkTlsOptions } from "../net/tls-options.js";
import { joined } from "./headers.js";

/** Pooling, timeouts and the proxies of the environment are the host's. */
class Agent extends PlainDispatcher {
  constructor(options?: { connect?: object }) {
    super();
    checkTlsOptions("undici.Agent", options?.connect ?? {});
  }

  async close(): Promise<void> {}
  async destroy(): Promise<void> {}
}

Object.assign(Agent.prototype, {
  compose: missing("undici.Agent.compose"),
  dispatch: missing("undici.Agent.dispatch"),
});

let globalDispatcher = new Agent();

type RequestOptions = RequestInit & { query?: Record<string, string>; maxRedirections?: number };

async function request(
  target: string | URL,
  { query, maxRedirections, ...init }: RequestOptions = {},
): Promise<object> {
  const url = new URL(target);
  if (query) url.search = String(new URLSearchParams(query));
  // Unlike `fetch`, it gives text no type.
  const body = typeof init.body === "string" ? new TextEncoder().encode(init.body) : init.body;
  const response = await fetch(url, { ...init, body, redirect: maxRedirections ? "follow" : "manual" });
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* response.body ?? [];
  }
  const readers = (["arrayBuffer", "blob", "bytes", "json", "text"] as const).map((name) => [
    name,
    () => response[name](),
  ]);
  return {
    statusCode: response.status,
    statusText: response.statusText,
    headers: joined([...response.headers]),
    trailers: {},
    body: Object.assign(Readable.from(chunks(), { objectMode: false }), Object.fromEntries(readers), {
      dump: async () => response.body?.cancel(),
    }),
  };
}

export default {
  Agent,
  Dispatcher: class Dispatcher {},
  EnvHttpProxyAgent: Agent,
  File,
  FormData,
  Headers,
  ProxyAgent: missing("undici.ProxyAgent", "Set HTTPS_PROXY for cubby itself."),
  Request,
  Response,
  fetch,
  getGlobalDispatcher: () => globalDispatcher,
  request,
  setGlobalDispatcher(dispatcher: unknown): void {
    if (!(dispatcher instanceof Agent)) throw unsupported("A dispatcher of one's own");
    globalDispatcher = dispatcher;
  },
} as object;
