/** Stands for the package undici, on the runtime's `fetch`. */

import { Readable } from "node:stream";

import { Dispatcher, HostDispatcher } from "../../dispatcher.js";
import { complete, missing, unsupported } from "../../unsupported.js";
import { checkTlsOptions } from "../net/tls-options.js";
import { joined } from "./headers.js";

/** Pooling, timeouts and the proxies of the environment are the host's. */
class Agent extends HostDispatcher {
  constructor(options?: { connect?: object }) {
    super();
    if (typeof options?.connect === "function") throw unsupported("A connect function of undici.Agent");
    checkTlsOptions("undici.Agent", options?.connect ?? {});
  }

  async close(): Promise<void> {}
  async destroy(): Promise<void> {}
}

/** The host has decompressed a response already. */
const decompress = () => (next: unknown) => next;
const OTHER_INTERCEPTORS = ["cache", "deduplicate", "dns", "dump", "redirect", "responseError", "retry"];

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
  Dispatcher,
  EnvHttpProxyAgent: Agent,
  File,
  FormData,
  Headers,
  ProxyAgent: missing("undici.ProxyAgent", "Set HTTPS_PROXY for cubby itself."),
  Request,
  Response,
  fetch,
  getGlobalDispatcher: () => globalDispatcher,
  interceptors: complete("undici.interceptors", { decompress }, OTHER_INTERCEPTORS),
  request,
  setGlobalDispatcher(dispatcher: unknown): void {
    if (!(dispatcher instanceof Agent) || dispatcher.dispatch !== Agent.prototype.dispatch)
      throw unsupported("A global dispatcher of one's own");
    globalDispatcher = dispatcher;
  },
} as object;
