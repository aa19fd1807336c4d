/**
 * The option `dispatcher` of `fetch`. The host sends every request, so a package's own dispatcher may
 * change one and choose an agent for it, but can't see the response.
 */

import { unsupported } from "./unsupported.js";

export interface Destination {
  url: URL;
  method: string;
  headers: Headers;
}

interface Options {
  origin: string | URL;
  path: string;
  method: string;
  headers: Record<string, string>;
}

type Dispatch = (options: Options, handler: object) => boolean;
type Interceptor = (next: Dispatch) => Dispatch;

/** Stands where undici has the handler of a response, and waits for the request to reach an agent. */
class Handler {
  readonly send: (options: Options) => void;
  readonly onError: (error: unknown) => void;

  constructor(send: Handler["send"], onError: Handler["onError"]) {
    this.send = send;
    this.onError = onError;
  }
}

export abstract class Dispatcher {
  abstract dispatch(options: Options, handler: object): boolean;

  compose(...interceptors: (Interceptor | Interceptor[])[]): this {
    const first: Dispatch = this.dispatch.bind(this);
    const dispatch = interceptors.flat().reduce((next, intercept) => intercept?.(next) ?? next, first);
    return Object.assign(Object.create(this), { dispatch });
  }
}

/** Leaves a request to the host. */
export class HostDispatcher extends Dispatcher {
  override dispatch(options: Options, handler: object): boolean {
    if (!(handler instanceof Handler)) throw unsupported("A handler of one's own in dispatch");
    handler.send(options);
    return true;
  }
}

/** What `dispatcher` makes of a request. */
export async function dispatch(dispatcher: Dispatcher, request: Destination): Promise<Destination> {
  const { origin, pathname, search } = request.url;
  const given = { origin, path: pathname + search, method: request.method };
  const { path, method, headers, ...rest } = await new Promise<Options>((resolve, reject) =>
    dispatcher.dispatch({ ...given, headers: Object.fromEntries(request.headers) }, new Handler(resolve, reject)),
  );
  if ("body" in rest || "query" in rest) throw unsupported("A dispatcher that sets a body or a query");
  return { url: new URL(new URL(rest.origin).origin + path), method, headers: new Headers(headers) };
}
