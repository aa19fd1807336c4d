/** `createCipheriv` and `createDecipheriv`. The library works on whole messages, and Node's interface on parts. */

import { Transform, type TransformCallback } from "node:stream";
import { StringDecoder } from "node:string_decoder";

import { cbc, ctr, ecb, gcm } from "@noble/ciphers/aes.js";
import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { equalBytes } from "@noble/ciphers/utils.js";

import { concat } from "../../encoding.js";
import { unsupported } from "../../unsupported.js";
import { asBuffer, dataOf } from "../buffer.js";
import { coded } from "../errors.js";
import { secretOf } from "./keys.js";

const BLOCK = 16;
const NOTHING: Uint8Array = new Uint8Array();
const STREAM_MODES = {
  ctr: (key: Uint8Array, iv: Uint8Array) => ctr(key, iv),
  gcm,
  poly1305: chacha20poly1305,
};

export const CIPHERS = [
  ...[128, 192, 256].flatMap((bits) => ["cbc", "ctr", "ecb", "gcm"].map((mode) => `aes-${bits}-${mode}`)),
  "chacha20-poly1305",
];

interface Settings {
  key: Uint8Array;
  iv: Uint8Array;
  encrypts: boolean;
  pads: boolean;
  tagLength: number;
  associated?: Uint8Array;
  tag?: Uint8Array;
}

interface Mode {
  update(bytes: Uint8Array): Uint8Array;
  final(): Uint8Array;
}

function blockMode(name: "cbc" | "ecb", settings: Settings): Mode {
  let [held, iv] = [NOTHING, settings.iv];
  const run = (input: Uint8Array, disablePadding: boolean): Uint8Array => {
    const cipher =
      name === "cbc" ? cbc(settings.key, iv, { disablePadding }) : ecb(settings.key, { disablePadding });
    const output = settings.encrypts ? cipher.encrypt(input) : cipher.decrypt(input);
    iv = (settings.encrypts ? output : input).slice(-BLOCK);
    return output;
  };
  return {
    update(bytes) {
      const all = concat([held, bytes]);
      // The last block may hold padding, which only `final` removes.
      const usable = all.length - Number(settings.pads && !settings.encrypts);
      const end = Math.max(0, usable - (usable % BLOCK));
      held = all.slice(end);
      return end > 0 ? run(all.subarray(0, end), true) : NOTHING;
    },
    final: () => (held.length > 0 || settings.pads ? run(held, !settings.pads) : NOTHING),
  };
}

function streamMode(name: keyof typeof STREAM_MODES, settings: Settings): Mode {
  const encrypt = (bytes: Uint8Array): Uint8Array =>
    STREAM_MODES[name](settings.key, settings.iv, settings.associated).encrypt(bytes);
  const plain: Uint8Array[] = [];
  let [keystream, used] = [NOTHING, 0];
  return {
    update(bytes) {
      // Zeros encrypt to the keystream. Doubling it keeps the work in proportion to the message.
      if (used + bytes.length > keystream.length - BLOCK)
        keystream = encrypt(new Uint8Array(2 * used + bytes.length));
      const output = bytes.map((byte) => byte ^ keystream[used++]);
      if (name !== "ctr") plain.push((settings.encrypts ? bytes : output).slice());
      return output;
    },
    final() {
      if (name === "ctr") return NOTHING;
      const tag = encrypt(concat(plain)).subarray(-BLOCK).slice(0, settings.tagLength);
      if (settings.encrypts) settings.tag = tag;
      else if (!equalBytes(tag, settings.tag ?? NOTHING))
        throw new Error("Unsupported state or unable to authenticate data");
      return NOTHING;
    },
  };
}

export class Cipher extends Transform {
  readonly #settings: Settings;
  #mode: Mode | undefined;
  #decoder: StringDecoder | undefined;

  constructor(
    encrypts: boolean,
    name: string,
    secret: unknown,
    vector: unknown,
    options?: { authTagLength?: number },
  ) {
    super();
    const usual = name.toLowerCase().replace(/^aes(\d+)$/, "aes-$1-cbc");
    if (!CIPHERS.includes(usual)) throw unsupported(`The cipher ${name}`);
    const mode = usual.split("-").at(-1) as "cbc" | "ecb" | keyof typeof STREAM_MODES;
    const [key, iv] = [secretOf(secret).slice(), dataOf(vector ?? "").slice()];
    if (key.length * 8 !== (Number(usual.split("-")[1]) || 256))
      throw coded(new RangeError("Invalid key length"), "ERR_CRYPTO_INVALID_KEYLEN");
    if (
      mode === "gcm" ? iv.length === 0 : iv.length !== { cbc: BLOCK, ctr: BLOCK, ecb: 0, poly1305: 12 }[mode]
    )
      throw coded(new TypeError("Invalid initialization vector"), "ERR_CRYPTO_INVALID_IV");
    this.#settings = { key, iv, encrypts, pads: true, tagLength: options?.authTagLength ?? BLOCK };
    this.#mode =
      mode === "cbc" || mode === "ecb" ? blockMode(mode, this.#settings) : streamMode(mode, this.#settings);
  }

  update(data: unknown, from?: string, to?: string): Buffer | string {
    return this.#output(this.#unfinished().update(dataOf(data, from)), to, "write");
  }

  final(to?: string): Buffer | string {
    const mode = this.#unfinished();
    this.#mode = undefined;
    return this.#output(mode.final(), to, "end");
  }

  setAutoPadding(pads = true): this {
    this.#settings.pads = pads;
    return this;
  }

  setAAD(data: unknown, options?: { encoding?: string }): this {
    this.#settings.associated = concat([
      this.#settings.associated ?? NOTHING,
      dataOf(data, options?.encoding),
    ]);
    return this;
  }

  setAuthTag(tag: unknown, encoding?: string): this {
    this.#settings.tag = dataOf(tag, encoding).slice();
    return this;
  }

  getAuthTag(): Buffer {
    if (!this.#settings.tag)
      throw coded(new Error("There is no tag before final."), "ERR_CRYPTO_INVALID_STATE");
    return asBuffer(this.#settings.tag);
  }

  override _transform(chunk: Buffer, _: unknown, done: TransformCallback): void {
    done(null, this.update(chunk));
  }

  /** The stream takes an exception here for a failure. */
  override _flush(done: TransformCallback): void {
    done(null, this.final());
  }

  #unfinished(): Mode {
    if (!this.#mode) throw coded(new Error("The cipher has finished."), "ERR_CRYPTO_INVALID_STATE");
    return this.#mode;
  }

  #output(bytes: Uint8Array, encoding: string | undefined, step: "write" | "end"): Buffer | string {
    if (!encoding || encoding === "buffer") return asBuffer(bytes);
    if (encoding !== "base64url")
      return (this.#decoder ??= new StringDecoder(encoding as BufferEncoding))[step](asBuffer(bytes));
    return String(this.#output(bytes, "base64", step))
      .replaceAll("+", "-")
      .replaceAll("/", "_")
      .replaceAll("=", "");
  }
}
