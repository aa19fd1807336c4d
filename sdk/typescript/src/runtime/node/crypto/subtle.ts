/** `crypto.subtle`, on the same keys and libraries as `node:crypto`. */

import { cbc, ctr, gcm } from "@noble/ciphers/aes.js";
import { equalBytes } from "@noble/ciphers/utils.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { hmac } from "@noble/hashes/hmac.js";

import { toBytes } from "../../encoding.js";
import { crypto, randomBytes } from "../../system.js";
import { missing, unsupported } from "../../unsupported.js";
import { mapValues, withPromise } from "../callbacks.js";
import { type Jwk, fromField, pointOf, privateJwk, publicJwk } from "./curves.js";
import { digestOf, stretch } from "./digests.js";
import { fromDer, toDer } from "./key-formats.js";
import { KeyObject, createPublicKey, createSecretKey, jwkOf, secretOf, webKeys } from "./keys.js";
import { PSS_PADDING, privateDecrypt, publicEncrypt, sign, verify } from "./signatures.js";

type Data = ArrayBuffer | ArrayBufferView;
type Algorithm = { name: string; hash: { name: string }; namedCurve: string } & Record<
  "iterations" | "length" | "saltLength" | "tagLength",
  number
> &
  Record<"additionalData" | "counter" | "info" | "iv" | "label" | "salt", Data>;
type Given = string | { name: string; hash?: Given };

/** Each algorithm, with the type of JWK that it takes. */
const KEY_TYPES: Record<string, string> = {
  ...{ "AES-CBC": "oct", "AES-CTR": "oct", "AES-GCM": "oct", HKDF: "oct", HMAC: "oct", PBKDF2: "oct" },
  ...{
    "RSA-OAEP": "RSA",
    "RSA-PSS": "RSA",
    "RSASSA-PKCS1-v1_5": "RSA",
    ECDH: "EC",
    ECDSA: "EC",
    Ed25519: "OKP",
  },
};

function normalized(given: Given): Algorithm {
  const { name, hash, ...rest } = typeof given === "string" ? { name: given, hash: undefined } : given;
  const usual = Object.keys(KEY_TYPES).find((known) => known.toUpperCase() === name.toUpperCase());
  if (!usual && !/^SHA-\d+$/i.test(name)) throw unsupported(`The algorithm ${name} of crypto.subtle`);
  return {
    ...rest,
    name: usual ?? name.toUpperCase(),
    ...(hash && { hash: normalized(hash) }),
  } as unknown as Algorithm;
}

class CryptoKey {
  readonly type: string;
  readonly algorithm: Algorithm;
  readonly extractable: boolean;
  readonly usages: string[];

  constructor(key: KeyObject, algorithm: Algorithm, extractable: boolean, usages: string[]) {
    const { kty, crv, e } = jwkOf(key);
    if (kty !== KEY_TYPES[algorithm.name] || (kty === "EC" && crv !== algorithm.namedCurve))
      throw new DOMException(`The key is not one for ${algorithm.name}.`, "DataError");
    const { modulusLength } = key.asymmetricKeyDetails;
    const size = /^(AES|HMAC)/.test(algorithm.name) && { length: key.symmetricKeySize! * 8 };
    this.algorithm = {
      ...algorithm,
      ...size,
      ...(kty === "RSA" && { modulusLength, publicExponent: fromField(e) }),
    };
    this.type = key.type;
    this.extractable = extractable;
    this.usages = [...usages];
    webKeys.set(this, key);
  }

  get [Symbol.toStringTag](): string {
    return "CryptoKey";
  }
}

/** The parameters of an operation, once the key is known to be meant for it. */
function permitted(usage: string, given: Given, key: CryptoKey): Algorithm {
  const algorithm = normalized(given);
  if (algorithm.name !== key.algorithm.name || !key.usages.includes(usage))
    throw new DOMException("The requested operation is not valid for the provided key", "InvalidAccessError");
  return { ...algorithm, hash: key.algorithm.hash ?? algorithm.hash };
}

const result = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

function signingKey({ name, saltLength }: Algorithm, key: CryptoKey): object {
  return { key, dsaEncoding: "ieee-p1363", ...(name === "RSA-PSS" && { padding: PSS_PADDING, saltLength }) };
}

const mac = ({ hash }: Algorithm, key: CryptoKey, data: Data): Uint8Array =>
  hmac(digestOf(hash.name), secretOf(key), toBytes(data));

function crypt(direction: "encrypt" | "decrypt", given: Given, key: CryptoKey, data: Data): ArrayBuffer {
  const {
    name,
    hash,
    iv,
    counter,
    length,
    additionalData,
    label,
    tagLength = 128,
  } = permitted(direction, given, key);
  if (tagLength !== 128) throw unsupported(`The tagLength ${tagLength} of AES-GCM`);
  if (name === "AES-CTR" && length < 64) throw unsupported(`A counter of ${length} bits`);
  try {
    if (name === "RSA-OAEP") {
      const options = { key, oaepHash: hash.name, oaepLabel: label && toBytes(label) };
      return result((direction === "encrypt" ? publicEncrypt : privateDecrypt)(options, data));
    }
    const [secret, vector] = [secretOf(key), toBytes(iv ?? counter)];
    const cipher =
      name === "AES-GCM"
        ? gcm(secret, vector, additionalData && toBytes(additionalData))
        : (name === "AES-CBC" ? cbc : ctr)(secret, vector);
    return result(cipher[direction](toBytes(data)));
  } catch (error) {
    throw new DOMException((error as Error).message, "OperationError");
  }
}

function derive(usage: string, given: Given, key: CryptoKey, bits: number): Uint8Array {
  const { name, hash, salt, info, iterations } = permitted(usage, given, key);
  if (name === "HKDF")
    return hkdf(digestOf(hash.name), secretOf(key), toBytes(salt), toBytes(info), bits / 8);
  if (name === "PBKDF2") return stretch(secretOf(key), toBytes(salt), iterations, bits / 8, hash.name);
  throw unsupported(`${usage} with ${name}`);
}

const bitsOf = ({ length, hash }: Algorithm): number => length ?? digestOf(hash.name).blockLen * 8;

function imported(format: string, data: Data | Jwk, { name, namedCurve }: Algorithm): KeyObject {
  if (format === "jwk") return new KeyObject(data as Jwk);
  const bytes = toBytes(data as Data);
  if (format !== "raw") return new KeyObject(fromDer(bytes));
  return KEY_TYPES[name] === "oct"
    ? createSecretKey(bytes)
    : new KeyObject(publicJwk(namedCurve ?? name, bytes));
}

/** A key's `alg` in a JWK. */
function joseName({ name, hash, length }: Algorithm): string | undefined {
  const bits = hash?.name.slice(4);
  if (name.startsWith("AES")) return `A${length}${name.slice(4)}`;
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  const family = { HMAC: "HS", "RSA-PSS": "PS", "RSASSA-PKCS1-v1_5": "RS" }[name];
  return family && family + bits;
}

const operations = {
  digest: (given: Given, data: Data) => result(digestOf(normalized(given).name)(toBytes(data))),
  encrypt: crypt.bind(null, "encrypt"),
  decrypt: crypt.bind(null, "decrypt"),

  sign(given: Given, key: CryptoKey, data: Data): ArrayBuffer {
    const algorithm = permitted("sign", given, key);
    return result(
      algorithm.name === "HMAC"
        ? mac(algorithm, key, data)
        : sign(algorithm.hash?.name, data, signingKey(algorithm, key)),
    );
  },

  verify(given: Given, key: CryptoKey, signature: Data, data: Data): boolean {
    const algorithm = permitted("verify", given, key);
    if (algorithm.name === "HMAC") return equalBytes(mac(algorithm, key, data), toBytes(signature));
    return verify(algorithm.hash?.name, data, signingKey(algorithm, key), signature);
  },

  deriveBits: (given: Given, key: CryptoKey, bits: number) => result(derive("deriveBits", given, key, bits)),

  deriveKey(given: Given, key: CryptoKey, target: Given, extractable: boolean, usages: string[]): CryptoKey {
    const algorithm = normalized(target);
    return new CryptoKey(
      createSecretKey(derive("deriveKey", given, key, bitsOf(algorithm))),
      algorithm,
      extractable,
      usages,
    );
  },

  generateKey(given: Given, extractable: boolean, usages: string[]): object {
    const algorithm = normalized(given);
    const type = KEY_TYPES[algorithm.name];
    if (type === "RSA") throw unsupported("Generating a key of type rsa");
    if (type === "oct")
      return new CryptoKey(
        createSecretKey(randomBytes(bitsOf(algorithm) / 8)),
        algorithm,
        extractable,
        usages,
      );
    const key = new KeyObject(privateJwk(algorithm.namedCurve ?? algorithm.name));
    return {
      publicKey: new CryptoKey(
        createPublicKey(key),
        algorithm,
        true,
        usages.filter((usage) => usage === "verify"),
      ),
      privateKey: new CryptoKey(
        key,
        algorithm,
        extractable,
        usages.filter((usage) => usage !== "verify"),
      ),
    };
  },

  importKey(
    format: string,
    data: Data | Jwk,
    given: Given,
    extractable: boolean,
    usages: string[],
  ): CryptoKey {
    const algorithm = normalized(given);
    return new CryptoKey(imported(format, data, algorithm), algorithm, extractable, usages);
  },

  exportKey(format: string, key: CryptoKey): object {
    if (!key.extractable) throw new DOMException("key is not extractable", "InvalidAccessError");
    const [jwk, alg] = [jwkOf(KeyObject.from(key)), joseName(key.algorithm)];
    if (format === "jwk") return { key_ops: [...key.usages], ext: true, ...(alg && { alg }), ...jwk };
    return result(
      format !== "raw" ? toDer(jwk, format) : key.type === "secret" ? secretOf(key) : pointOf(jwk),
    );
  },
};

export const subtle: object = {
  ...mapValues(operations, withPromise),
  unwrapKey: missing("crypto.subtle.unwrapKey"),
  wrapKey: missing("crypto.subtle.wrapKey"),
};

Object.assign(crypto, { subtle, CryptoKey });
Object.assign(globalThis, { CryptoKey });
