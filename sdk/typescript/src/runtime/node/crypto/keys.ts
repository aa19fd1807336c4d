/** `KeyObject`. Every key is held as a JWK. */

import { unsupported } from "../../unsupported.js";
import { Buffer, asBuffer, dataOf } from "../buffer.js";
import { coded } from "../errors.js";
import { type Jwk, curveOf, fromField, privateJwk, toField } from "./curves.js";
import { fromDer, toDer } from "./key-formats.js";

const PUBLIC_FIELDS = ["kty", "crv", "n", "e", "x", "y"];
const FIELDS = [...PUBLIC_FIELDS, "d", "p", "q", "dp", "dq", "qi", "k"];
const PEM = /-----BEGIN [A-Z ]*(?:KEY|CERTIFICATE)-----([^]*?)-----END/;

type Encoding = { format?: string; type?: string; cipher?: string };

export let jwkOf: (key: KeyObject) => Jwk;

/** The key inside each `CryptoKey`. */
export const webKeys = new WeakMap<object, KeyObject>();

export function numberOf(field: string): bigint {
  return BigInt(`0x${asBuffer(fromField(field)).toString("hex")}`);
}

function pick(jwk: Jwk, fields: string[]): Jwk {
  return Object.fromEntries(Object.entries(jwk).filter(([name]) => fields.includes(name)));
}

export class KeyObject {
  readonly #jwk: Jwk;

  static {
    jwkOf = (key) => key.#jwk;
  }

  constructor(jwk: Jwk) {
    if (jwk.kty === "OKP" && jwk.crv !== "Ed25519") throw unsupported(`The curve ${jwk.crv}`);
    if (!["RSA", "EC", "OKP", "oct"].includes(jwk.kty)) throw unsupported(`The key type ${jwk.kty}`);
    this.#jwk = pick(jwk, FIELDS);
  }

  static from(key: object): KeyObject {
    const inner = webKeys.get(key);
    if (!inner) throw coded(new TypeError("The key has to be a CryptoKey."), "ERR_INVALID_ARG_TYPE");
    return inner;
  }

  get [Symbol.toStringTag](): string {
    return "KeyObject";
  }

  get type(): "secret" | "private" | "public" {
    return this.#jwk.kty === "oct" ? "secret" : this.#jwk.d ? "private" : "public";
  }

  get asymmetricKeyType(): string | undefined {
    return { RSA: "rsa", EC: "ec", OKP: "ed25519" }[this.#jwk.kty];
  }

  get asymmetricKeyDetails(): { modulusLength?: number; publicExponent?: bigint; namedCurve?: string } {
    const { kty, n, e, crv } = this.#jwk;
    if (kty === "RSA") return { modulusLength: numberOf(n).toString(2).length, publicExponent: numberOf(e) };
    return kty === "EC" ? { namedCurve: curveOf(crv).name } : {};
  }

  get symmetricKeySize(): number | undefined {
    return this.type === "secret" ? secretOf(this).length : undefined;
  }

  equals(other: KeyObject): boolean {
    return FIELDS.every((name) => this.#jwk[name] === other.#jwk[name]);
  }

  export({ format, type = "", cipher }: Encoding = {}): Jwk | Buffer | string {
    if (cipher) throw unsupported("An encrypted key");
    if (format === "jwk") return { ...this.#jwk };
    if (this.type === "secret") return asBuffer(secretOf(this));
    const der = asBuffer(toDer(this.#jwk, type));
    if (format === "der") return der;
    const label = `${{ pkcs1: "RSA ", sec1: "EC " }[type] ?? ""}${this.type.toUpperCase()} KEY`;
    return `-----BEGIN ${label}-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
  }
}

export function secretOf(key: unknown, encoding?: string): Uint8Array {
  const held = webKeys.get(key as object) ?? key;
  if (!(held instanceof KeyObject)) return dataOf(held, encoding);
  if (held.type !== "secret") throw wrongKind("secret");
  return fromField(jwkOf(held).k);
}

export function createSecretKey(secret: unknown, encoding?: string): KeyObject {
  return new KeyObject({ kty: "oct", k: toField(dataOf(secret, encoding)) });
}

/** Reads a key in any of the forms that Node takes. */
function read(input: unknown): Jwk {
  const { key = input, format = "pem", encoding } = Object(input);
  const held = webKeys.get(key) ?? key;
  if (held instanceof KeyObject) return jwkOf(held);
  if (format === "jwk") return key;
  if (format === "der") return fromDer(dataOf(key, encoding));
  const [, body] = PEM.exec(asBuffer(dataOf(key, encoding)).toString()) ?? [];
  if (!body) throw coded(new Error("The key is not in PEM form."), "ERR_OSSL_UNSUPPORTED");
  if (body.includes("ENCRYPTED")) throw unsupported("An encrypted key");
  return fromDer(Buffer.from(body, "base64"));
}

export function createPrivateKey(input: unknown): KeyObject {
  const key = new KeyObject(read(input));
  if (key.type !== "private") throw wrongKind("private");
  return key;
}

export function createPublicKey(input: unknown): KeyObject {
  const key = new KeyObject(pick(read(input), PUBLIC_FIELDS));
  if (key.type !== "public") throw wrongKind("public");
  return key;
}

type PairOptions = { namedCurve?: string; publicKeyEncoding?: Encoding; privateKeyEncoding?: Encoding };

/** An RSA key would take an interpreter far too long to find. */
export function generateKeyPair(
  type: string,
  options: PairOptions = {},
): Record<"publicKey" | "privateKey", unknown> {
  if (type !== "ec" && type !== "ed25519") throw unsupported(`Generating a key of type ${type}`);
  const key = new KeyObject(privateJwk(type === "ec" ? String(options.namedCurve) : "Ed25519"));
  const written = (key: KeyObject, encoding?: Encoding): unknown => (encoding ? key.export(encoding) : key);
  return {
    publicKey: written(createPublicKey(key), options.publicKeyEncoding),
    privateKey: written(key, options.privateKeyEncoding),
  };
}

function wrongKind(kind: string): Error {
  return coded(new TypeError(`The key has to be a ${kind} key.`), "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE");
}
