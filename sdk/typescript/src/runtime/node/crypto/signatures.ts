/** Signing and verifying with RSA, ECDSA and Ed25519, and RSA's encryption. */

import { ed25519 } from "@noble/curves/ed25519.js";
import * as rsa from "micro-rsa-dsa-dh/rsa.js";

import { unsupported } from "../../unsupported.js";
import { asBuffer, dataOf } from "../buffer.js";
import { type Jwk, curveOf, fromField, pointOf } from "./curves.js";
import { digestName, digestOf } from "./digests.js";
import { createPrivateKey, createPublicKey, jwkOf, numberOf } from "./keys.js";

export const [OAEP_PADDING, PSS_PADDING] = [4, 6];
const [SALT_AS_DIGEST, LONGEST_SALT] = [-1, -2];

interface Options {
  dsaEncoding?: string;
  oaepHash?: string;
  oaepLabel?: Uint8Array;
  padding?: number;
  saltLength?: number;
}

const publicNumbers = ({ n, e }: Jwk): rsa.PublicKey => ({ n: numberOf(n), e: numberOf(e) });
const privateNumbers = ({ n, d }: Jwk): rsa.PrivateKey => ({ n: numberOf(n), d: numberOf(d) });

/** The schemes that the options allow. Node's default for PSS is to sign with the longest salt, and to verify any. */
function rsaSchemes(jwk: Jwk, name: string, { padding, saltLength = LONGEST_SALT }: Options): rsa.Signer[] {
  if (padding !== PSS_PADDING) {
    const scheme = PKCS1[digestName(name)];
    if (!scheme) throw unsupported(`RSA with ${name}`);
    return [scheme];
  }
  const digest = digestOf(name);
  const longest = Math.ceil((numberOf(jwk.n).toString(2).length - 1) / 8) - digest.outputLen - 2;
  const lengths =
    saltLength === LONGEST_SALT
      ? Array.from({ length: longest + 1 }, (_, index) => longest - index)
      : [saltLength === SALT_AS_DIGEST ? digest.outputLen : saltLength];
  return lengths.map((length) => rsa.PSS(digest, rsa.mgf1(digest), length));
}

const PKCS1: Record<string, rsa.Signer> = {
  sha1: rsa.PKCS1_SHA1,
  sha224: rsa.PKCS1_SHA224,
  sha256: rsa.PKCS1_SHA256,
  sha384: rsa.PKCS1_SHA384,
  sha512: rsa.PKCS1_SHA512,
};

function ecdsaOptions({ dsaEncoding }: Options) {
  return { prehash: false, lowS: false, format: dsaEncoding === "ieee-p1363" ? "compact" : "der" } as const;
}

export function sign(name: string | null, data: unknown, key: unknown): Buffer {
  const [jwk, message, options] = [jwkOf(createPrivateKey(key)), dataOf(data), Object(key)];
  if (jwk.kty === "OKP") return asBuffer(ed25519.sign(message, fromField(jwk.d)));
  name ??= "sha256";
  if (jwk.kty === "RSA")
    return asBuffer(rsaSchemes(jwk, name, options)[0].sign(privateNumbers(jwk), message));
  return asBuffer(
    curveOf(jwk.crv).ecdsa.sign(digestOf(name)(message), fromField(jwk.d), ecdsaOptions(options)),
  );
}

export function verify(name: string | null, data: unknown, key: unknown, signed: unknown): boolean {
  const [jwk, message, options, signature] = [
    jwkOf(createPublicKey(key)),
    dataOf(data),
    Object(key),
    dataOf(signed),
  ];
  if (jwk.kty === "OKP")
    return holds(() => ed25519.verify(signature, message, pointOf(jwk), { zip215: false }));
  name ??= "sha256";
  if (jwk.kty === "RSA")
    return rsaSchemes(jwk, name, options).some((scheme) =>
      holds(() => scheme.verify(publicNumbers(jwk), message, signature)),
    );
  const [{ ecdsa }, digest] = [curveOf(jwk.crv), digestOf(name)(message)];
  return holds(() => ecdsa.verify(signature, digest, pointOf(jwk), ecdsaOptions(options)));
}

/** The libraries throw for a signature of the wrong length, which is just as false as any other. */
function holds(check: () => boolean): boolean {
  try {
    return check();
  } catch {
    return false;
  }
}

function encryption({ padding = OAEP_PADDING, oaepHash = "sha1", oaepLabel }: Options): rsa.KEM {
  if (padding !== OAEP_PADDING) throw unsupported("RSA encryption with another padding than OAEP");
  return rsa.OAEP(digestOf(oaepHash), rsa.mgf1(digestOf(oaepHash)), oaepLabel);
}

export function publicEncrypt(key: unknown, data: unknown): Buffer {
  return asBuffer(encryption(Object(key)).encrypt(publicNumbers(jwkOf(createPublicKey(key))), dataOf(data)));
}

export function privateDecrypt(key: unknown, data: unknown): Buffer {
  return asBuffer(
    encryption(Object(key)).decrypt(privateNumbers(jwkOf(createPrivateKey(key))), dataOf(data)),
  );
}
