/** `Blob` and `File`, held in memory. */

import { TextDecoder, concat, encodeUtf8, toBytes } from "./encoding.js";

export let bytesOf: (blob: Blob) => Uint8Array;

export function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      if (bytes.length > 0) controller.enqueue(bytes);
      controller.close();
    },
  });
}

function encode(part: unknown): Uint8Array {
  if (part instanceof Blob) return bytesOf(part);
  // The caller may go on to use its buffer for something else.
  return part instanceof ArrayBuffer || ArrayBuffer.isView(part)
    ? toBytes(part).slice()
    : encodeUtf8(String(part));
}

export class Blob {
  readonly #bytes: Uint8Array;
  readonly #type: string;

  static {
    bytesOf = (blob) => blob.#bytes;
  }

  constructor(parts: Iterable<unknown> = [], { type = "" } = {}) {
    this.#bytes = concat(Array.from(parts, encode));
    this.#type = /^[ -~]*$/.test(type) ? String(type).toLowerCase() : "";
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  stream(): ReadableStream<Uint8Array> {
    return streamOf(this.#bytes.slice());
  }

  async bytes(): Promise<Uint8Array> {
    return this.#bytes.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#bytes.slice().buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(this.#bytes);
  }
}

export class File extends Blob {
  readonly name: string;
  readonly lastModified: number;

  constructor(
    parts: Iterable<unknown>,
    name: string,
    options: { type?: string; lastModified?: number } = {},
  ) {
    super(parts, options);
    this.name = String(name);
    this.lastModified = options.lastModified ?? Date.now();
  }
}
