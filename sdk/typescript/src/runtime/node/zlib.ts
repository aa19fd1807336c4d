/** `node:zlib`: gzip and deflate. */

import { Transform, type TransformCallback, type TransformOptions } from "node:stream";

import { Deflate, Inflate, type Z_FlushMode } from "pako";
import node from "unenv/node/zlib";

import { concat } from "../encoding.js";
import { asBuffer, dataOf } from "./buffer.js";
import { withCallback } from "./callbacks.js";
import { coded } from "./errors.js";

const { constants, codes } = node as unknown as {
  constants: Record<string, Z_FlushMode>;
  codes: Record<number, string>;
};
const { Z_NO_FLUSH, Z_FULL_FLUSH, Z_FINISH } = constants;
const SETTINGS = ["level", "memLevel", "strategy", "dictionary"];

interface Options extends TransformOptions {
  windowBits?: number;
  finishFlush?: Z_FlushMode;
  maxOutputLength?: number;
}

/** For each format, its coder, and zlib's way to name its header by the size of the window. */
const FORMATS = {
  Deflate: [Deflate, (bits: number) => bits],
  DeflateRaw: [Deflate, (bits: number) => -bits],
  Gzip: [Deflate, (bits: number) => bits + 16],
  Inflate: [Inflate, (bits: number) => bits],
  InflateRaw: [Inflate, (bits: number) => -bits],
  Gunzip: [Inflate, (bits: number) => bits + 16],
  Unzip: [Inflate, (bits: number) => bits + 32],
} as const;
type Format = keyof typeof FORMATS;
type Push = (bytes: Uint8Array, flush: Z_FlushMode) => void;

function coder(format: Format, options: Options, take: (bytes: Uint8Array) => void): Push {
  const [Coder, windowBits] = FORMATS[format];
  const settings = Object.entries(options).filter(
    ([name, value]) => SETTINGS.includes(name) && value !== undefined,
  );
  const engine = new Coder({
    ...Object.fromEntries(settings),
    windowBits: windowBits(options.windowBits ?? 15),
  });
  let ended = false;
  engine.onData = take;
  engine.onEnd = (status) => {
    ended = true;
    const code = codes[status];
    if (status === 0) return;
    const message = code === "Z_BUF_ERROR" ? "unexpected end of file" : Reflect.get(engine, "strm").msg;
    throw coded(new Error(message), code, { errno: status });
  };
  return (bytes, flush) => ended || engine.push(bytes, flush);
}

function convert(format: Format, data: unknown, options: Options = {}): Buffer {
  const chunks: Uint8Array[] = [];
  let room = options.maxOutputLength ?? Infinity;
  const push = coder(format, options, (chunk) => {
    if ((room -= chunk.length) < 0)
      throw coded(new RangeError("The output is too large."), "ERR_BUFFER_TOO_LARGE");
    chunks.push(chunk);
  });
  push(dataOf(data), options.finishFlush ?? Z_FINISH);
  return asBuffer(concat(chunks));
}

class Zlib extends Transform {
  bytesWritten = 0;
  readonly #push: Push;
  readonly #finishFlush: Z_FlushMode;

  constructor(format: Format, options: Options = {}) {
    super({ highWaterMark: options.highWaterMark });
    this.#push = coder(format, options, (chunk) => this.push(asBuffer(chunk.slice())));
    this.#finishFlush = options.finishFlush ?? Z_FINISH;
  }

  override _transform(chunk: Buffer & { flush?: Z_FlushMode }, _: unknown, done: TransformCallback): void {
    this.bytesWritten += chunk.length;
    this.#step(chunk, chunk.flush ?? Z_NO_FLUSH, done);
  }

  override _flush(done: TransformCallback): void {
    this.#step(new Uint8Array(), this.#finishFlush, done);
  }

  /** An empty chunk carries the request, so that it keeps its place among the writes. */
  flush(...args: unknown[]): void {
    const flush = typeof args[0] === "number" ? args[0] : Z_FULL_FLUSH;
    this.write(
      Object.assign(Buffer.alloc(0), { flush }),
      args.find((arg) => typeof arg === "function") as () => void,
    );
  }

  close(done?: () => void): void {
    if (done) this.once("close", done);
    this.destroy();
  }

  #step(bytes: Uint8Array, flush: Z_FlushMode, done: TransformCallback): void {
    try {
      this.#push(bytes, flush);
    } catch (error) {
      return done(error as Error);
    }
    done();
  }
}

const zlib: Record<string, unknown> = { ...constants, codes, constants };

for (const format of Object.keys(FORMATS) as Format[]) {
  const name = format[0].toLowerCase() + format.slice(1);
  const atOnce = (data: unknown, options?: Options): Buffer => convert(format, data, options);
  class Stream extends Zlib {
    constructor(options?: Options) {
      super(format, options);
    }
  }
  Object.assign(zlib, {
    [format]: Stream,
    [`create${format}`]: (options?: Options) => new Stream(options),
    [name]: withCallback(atOnce),
    [`${name}Sync`]: atOnce,
  });
}

export default zlib;
