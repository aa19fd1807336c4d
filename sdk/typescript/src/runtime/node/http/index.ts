/** The client's side of `node:http` and `node:https`. */

import { METHODS, STATUS_CODES, maxHeaderSize } from "unenv/node/internal/http/constants";

import { missing } from "../../unsupported.js";
import { agentFor } from "./agent.js";
import { validateHeaderName, validateHeaderValue } from "./headers.js";
import { ClientRequest, type RequestOptions } from "./request.js";
import { IncomingMessage } from "./response.js";

function optionsOf(source: unknown): RequestOptions {
  if (typeof source !== "string" && !(source instanceof URL)) return source as RequestOptions;
  const { protocol, hostname, port, pathname, search, username, password } = new URL(source);
  const auth = username || password ? decodeURIComponent(`${username}:${password}`) : undefined;
  return { protocol, hostname, port, path: pathname + search, auth };
}

function client(protocol: string): object {
  const Agent = agentFor(protocol);
  const request = (...args: unknown[]): ClientRequest => {
    const callback = typeof args.at(-1) === "function" && (args.pop() as () => void);
    const started = new ClientRequest(Object.assign({}, ...args.map(optionsOf)), protocol);
    return callback ? started.once("response", callback) : started;
  };
  return {
    Agent,
    createServer: missing(`${protocol.slice(0, -1)}.createServer`, "A plugin can't listen for connections."),
    get: (...args: unknown[]) => request(...args).end(),
    globalAgent: Reflect.construct(Agent, []),
    request,
  };
}

export const https = client("https:");

export const http: object = {
  ...client("http:"),
  ClientRequest,
  IncomingMessage,
  METHODS,
  STATUS_CODES,
  maxHeaderSize,
  validateHeaderName,
  validateHeaderValue,
};
