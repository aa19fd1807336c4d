/** Hashes, HMAC and the derivation of keys. */

import { Transform, type TransformCallback } from "node:stream";

import { hkdf as deriveHkdf } from "@noble/hashes/hkdf.js";
import { hmac } from "@noble/hashes/hmac.js";
import { scrypt as deriveScrypt } from "@noble/hashes/scrypt.js";

import { asBuffer, dataOf, encoded } from "../buffer.js";
import { coded } from "../errors.js";
import { digestOf, stretch } from "./digests.js";
import { secretOf } from "./keys.js";

interface State {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
  clone(): State;
}

export class Hash extends Transform {
  #state: State | undefined;

  constructor(state: State) {
    super();
    this.#state = state;
  }

  update(data: unknown, encoding?: string): this {
    this.#unfinished().update(dataOf(data, encoding));
    return this;
  }

  digest(encoding?: string): Buffer | string {
    const bytes = this.#unfinished().digest();
    this.#state = undefined;
    return encoded(bytes, encoding);
  }

  copy(): Hash {
    return new Hash(this.#unfinished().clone());
  }

  override _transform(chunk: Buffer, _: unknown, done: TransformCallback): void {
    this.update(chunk);
    done();
  }

  override _flush(done: TransformCallback): void {
    done(null, this.copy().digest());
  }

  #unfinished(): State {
    if (!this.#state) throw coded(new Error("Digest already called"), "ERR_CRYPTO_HASH_FINALIZED");
    return this.#state;
  }
}

export function createHash(name: string): Hash {
  return new Hash(digestOf(name).create());
}

export function createHmac(name: string, key: unknown, options?: { encoding?: string }): Hash {
  return new Hash(hmac.create(digestOf(name), secretOf(key, options?.encoding)));
}

export function hash(name: string, data: unknown, encoding = "hex"): Buffer | string {
  return encoded(digestOf(name)(dataOf(data)), encoding);
}

export function pbkdf2(password: unknown, salt: unknown, c: number, dkLen: number, digest: string): Buffer {
  return asBuffer(stretch(dataOf(password), dataOf(salt), c, dkLen, digest));
}

export function hkdf(
  digest: string,
  key: unknown,
  salt: unknown,
  info: unknown,
  length: number,
): ArrayBuffer {
  return deriveHkdf(digestOf(digest), secretOf(key), dataOf(salt), dataOf(info), length).slice().buffer;
}

export function scrypt(
  password: unknown,
  salt: unknown,
  dkLen: number,
  options: Record<string, number> = {},
): Buffer {
  const {
    cost = 16384,
    blockSize = 8,
    parallelization = 1,
    N = cost,
    r = blockSize,
    p = parallelization,
  } = options;
  return asBuffer(deriveScrypt(dataOf(password), dataOf(salt), { N, r, p, dkLen }));
}
