/** `node:crypto`. */

import { Writable } from "node:stream";

import { equalBytes } from "@noble/ciphers/utils.js";
import node from "unenv/node/constants";

import { concat, toBytes } from "../../encoding.js";
import { crypto, randomBytes } from "../../system.js";
import { asBuffer, dataOf, encoded } from "../buffer.js";
import { PROMISIFIED, withCallback, withPromise } from "../callbacks.js";
import { coded } from "../errors.js";
import { CIPHERS, Cipher } from "./ciphers.js";
import { CURVES } from "./curves.js";
import { DIGESTS, digestName } from "./digests.js";
import { Hash, createHash, createHmac, hash, hkdf, pbkdf2, scrypt } from "./hashes.js";
import { KeyObject, createPrivateKey, createPublicKey, createSecretKey, generateKeyPair } from "./keys.js";
import { privateDecrypt, publicEncrypt, sign, verify } from "./signatures.js";
import { subtle } from "./subtle.js";

type CipherArguments = [name: string, key: unknown, iv: unknown, options?: { authTagLength?: number }];

/** What `createSign` and `createVerify` give. */
class Signer extends Writable {
  readonly #digest: string;
  readonly #parts: Uint8Array[] = [];

  constructor(digest: string) {
    super();
    this.#digest = digestName(digest);
  }

  update(data: unknown, encoding?: string): this {
    this.#parts.push(dataOf(data, encoding).slice());
    return this;
  }

  sign(key: unknown, encoding?: string): Buffer | string {
    return encoded(sign(this.#digest, concat(this.#parts), key), encoding);
  }

  verify(key: unknown, signature: unknown, encoding?: string): boolean {
    return verify(this.#digest, concat(this.#parts), key, dataOf(signature, encoding));
  }

  override _write(chunk: Buffer, _: unknown, done: () => void): void {
    this.update(chunk);
    done();
  }
}

/** It returns its result, unless it is given a callback. */
function eitherWay(step: (...args: never[]) => unknown): (...args: never[]) => unknown {
  return (...args) => (typeof args.at(-1) === "function" ? withCallback(step) : step)(...args);
}

function randomFill<T extends ArrayBuffer | ArrayBufferView>(target: T, offset = 0, count?: number): T {
  const width = Object(target).BYTES_PER_ELEMENT ?? 1;
  crypto.getRandomValues(
    toBytes(target)
      .subarray(offset * width)
      .subarray(0, count && count * width),
  );
  return target;
}

function randomInt(...bounds: number[]): number {
  const [min, max] = bounds.length > 1 ? bounds : [0, bounds[0]];
  const range = max - min;
  if (!bounds.every(Number.isSafeInteger) || !(range > 0 && range < 2 ** 48))
    throw coded(new RangeError(`There is no random integer from ${min} below ${max}.`), "ERR_OUT_OF_RANGE");
  for (;;) {
    const drawn = asBuffer(randomBytes(6)).readUIntBE(0, 6);
    // The last, incomplete round of the range would favour small numbers.
    if (drawn < 2 ** 48 - (2 ** 48 % range)) return min + (drawn % range);
  }
}

function timingSafeEqual(one: ArrayBuffer, other: ArrayBuffer): boolean {
  if (one.byteLength !== other.byteLength)
    throw coded(
      new RangeError("Input buffers must have the same byte length"),
      "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH",
    );
  return equalBytes(toBytes(one), toBytes(other));
}

function generateKeyPairLater(...args: unknown[]): void {
  const callback = args.pop() as (...results: unknown[]) => void;
  withCallback(generateKeyPair)(...args, (error: unknown, pair = {}) =>
    callback(error, ...Object.values(pair)),
  );
}

export default {
  ...{ Hash, createHash, createHmac, hash },
  ...{ KeyObject, createPrivateKey, createPublicKey, createSecretKey, privateDecrypt, publicEncrypt },
  constants: Object.fromEntries(
    Object.entries(node).filter(([name]) => /^(RSA|SSL|TLS\d|POINT|DH|ENGINE)_/.test(name)),
  ),
  createCipheriv: (...args: CipherArguments) => new Cipher(true, ...args),
  createDecipheriv: (...args: CipherArguments) => new Cipher(false, ...args),
  createSign: (digest: string) => new Signer(digest),
  createVerify: (digest: string) => new Signer(digest),
  generateKeyPair: Object.assign(generateKeyPairLater, { [PROMISIFIED]: withPromise(generateKeyPair) }),
  generateKeyPairSync: generateKeyPair,
  getCiphers: () => [...CIPHERS],
  getCurves: () => CURVES.map(({ name }) => name),
  getFips: () => 0,
  getHashes: () => Object.keys(DIGESTS),
  getRandomValues: crypto.getRandomValues,
  hkdf: withCallback(hkdf),
  hkdfSync: hkdf,
  pbkdf2: withCallback(pbkdf2),
  pbkdf2Sync: pbkdf2,
  randomBytes: eitherWay((length: number) => asBuffer(randomBytes(length))),
  randomFill: withCallback(randomFill),
  randomFillSync: randomFill,
  randomInt: eitherWay(randomInt),
  randomUUID: crypto.randomUUID,
  scrypt: withCallback(scrypt),
  scryptSync: scrypt,
  sign: eitherWay(sign),
  subtle,
  timingSafeEqual,
  verify: eitherWay(verify),
  webcrypto: crypto,
} as object;
