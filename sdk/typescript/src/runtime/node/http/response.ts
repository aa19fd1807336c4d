/** `IncomingMessage`. */

import { Readable } from "node:stream";

import { STATUS_CODES } from "unenv/node/internal/http/constants";

import { asBuffer } from "../buffer.js";
import { distinct, joined } from "./headers.js";
import type { ClientRequest } from "./request.js";

export class IncomingMessage extends Readable {
  aborted = false;
  complete = false;
  declare req: ClientRequest;

  /** The host does not tell the version or the reason phrase, so these are the usual ones. */
  static of(req: ClientRequest, status: number, headers: [string, string][]): IncomingMessage {
    return Object.assign(new IncomingMessage(), {
      req,
      socket: req.socket,
      connection: req.socket,
      statusCode: status,
      statusMessage: STATUS_CODES[status] ?? "",
      httpVersion: "1.1",
      httpVersionMajor: 1,
      httpVersionMinor: 1,
      headers: joined(headers),
      headersDistinct: distinct(headers),
      rawHeaders: headers.flat(),
      trailers: {},
      rawTrailers: [],
      url: "",
    });
  }

  setTimeout(delay: number, callback?: () => void): this {
    this.req.setTimeout(delay, callback);
    return this;
  }

  override _read(): void {
    this.req.receive().then(
      (bytes) => {
        this.complete = !bytes;
        this.push(bytes ? asBuffer(bytes) : null);
      },
      (error) => this.destroy(error),
    );
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.aborted = !this.complete;
    if (this.aborted) this.emit("aborted");
    this.req?.destroy();
    // Node too keeps quiet if nothing listens.
    done(this.listenerCount("error") > 0 ? error : null);
  }
}
