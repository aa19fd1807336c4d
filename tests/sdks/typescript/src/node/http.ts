/** `node:http`, and what `fetch` has beyond whole bodies. */

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";

import { type Cases, failure } from "./cases.ts";

const responseTo = async (request: http.ClientRequest): Promise<http.IncomingMessage> =>
  (await once(request, "response"))[0];

export const requests: Cases = {
  async get({ server }) {
    const request = http.get(`${server}/404`, { agent: new http.Agent({ keepAlive: true }) });
    const [response, closed] = [await responseTo(request), once(request, "close")];
    const body = await json(response);
    await closed;
    return [
      response.statusCode,
      response.statusMessage,
      response.headers["x-twice"],
      body,
      response.complete,
    ];
  },

  async post({ server }) {
    const { hostname, port, host } = new URL(server);
    const headers = { "Content-Type": "text/plain", Connection: "close", Host: host };
    const start = (): http.ClientRequest =>
      http.request({ hostname, port, path: "/200", method: "post", headers });
    const long = await json(await responseTo(Readable.from(["ä".repeat(900_000), "b"]).pipe(start())));
    return [await json(await responseTo(start().end("whole"))), (long as string[])[2].length];
  },

  async failures({ server, closed }) {
    const slow = http.get(`${server}/never`, { timeout: 20 }).on("timeout", () => slow.destroy());
    return [
      await failure(() => responseTo(slow)),
      await failure(() => responseTo(http.get(`http://127.0.0.1:${closed}`))),
      await failure(() => responseTo(http.get(`${server}/never`, { signal: AbortSignal.timeout(20) }))),
      await failure(async () => text(await responseTo(http.get(`${server}/cut`)))),
      await failure(() => https.get(server)),
      await failure(() => http.get(server, { headers: { a: "b\nc" } })),
      await fetch(`http://127.0.0.1:${closed}`).catch((error) => error.cause.code),
      await failure(async () => (await fetch(`${server}/cut`)).text()),
    ];
  },

  /** More than a call may have open at once. */
  async endless({ server }) {
    const firsts = new Set();
    for (let count = 0; count < 40; count++) {
      const response = await responseTo(http.get(`${server}/endless`));
      for await (const chunk of response) if (firsts.add(String(chunk))) break;
      for await (const chunk of (await fetch(`${server}/endless`)).body!)
        if (firsts.add(String(Buffer.from(chunk)))) break;
    }
    return [...firsts];
  },

  async abortedBody({ server }) {
    const controller = new AbortController();
    const response = await fetch(`${server}/endless`, controller);
    setTimeout(() => controller.abort(), 10);
    return [response.statusText, await failure(() => response.text())];
  },
};
