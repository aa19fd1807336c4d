/** The body of a response to `fetch`. It is read as it comes, so that one which nobody looks at holds no connection. */

import { concat } from "./encoding.js";

export class Download {
  readonly #cancel: () => void;
  readonly #finished: Promise<void>;
  readonly #chunks: Uint8Array[] = [];
  #take = (chunk: Uint8Array): void => void this.#chunks.push(chunk);

  constructor(receive: () => Promise<Uint8Array | undefined>, cancel: () => void) {
    this.#cancel = cancel;
    this.#finished = this.#drain(receive);
    // A failure is for whoever reads the body.
    this.#finished.catch(() => {});
  }

  async bytes(): Promise<Uint8Array> {
    await this.#finished;
    return concat(this.#chunks.splice(0));
  }

  stream(): ReadableStream<Uint8Array> {
    return new ReadableStream({
      start: (controller) => {
        this.#take = (chunk) => controller.enqueue(chunk);
        this.#chunks.splice(0).forEach(this.#take);
        this.#finished.then(() => controller.close()).catch((error) => controller.error(error));
      },
      cancel: this.#cancel,
    });
  }

  async #drain(receive: () => Promise<Uint8Array | undefined>): Promise<void> {
    for (let chunk; (chunk = await receive());) this.#take(chunk);
  }
}
