/** The hash functions, by any of the names that OpenSSL and Web Crypto have for them. */

import { blake2b, blake2s } from "@noble/hashes/blake2.js";
import { md5, ripemd160, sha1 } from "@noble/hashes/legacy.js";
import { pbkdf2 } from "@noble/hashes/pbkdf2.js";
import { sha224, sha256, sha384, sha512, sha512_224, sha512_256 } from "@noble/hashes/sha2.js";
import { sha3_224, sha3_256, sha3_384, sha3_512 } from "@noble/hashes/sha3.js";
import type { CHash } from "@noble/hashes/utils.js";

import { toLatin1 } from "../../encoding.js";
import { unsupported } from "../../unsupported.js";

export const DIGESTS = {
  ...{ md5, ripemd160, sha1, sha224, sha256, sha384, sha512 },
  ...{ "sha512-224": sha512_224, "sha512-256": sha512_256, blake2b512: blake2b, blake2s256: blake2s },
  ...{ "sha3-224": sha3_224, "sha3-256": sha3_256, "sha3-384": sha3_384, "sha3-512": sha3_512 },
} as Record<string, CHash>;

export function digestName(name: string): string {
  const usual = String(name)
    .toLowerCase()
    .replace(/^rsa-|withrsaencryption$/, "")
    .replace(/^sha-/, "sha");
  if (!Object.hasOwn(DIGESTS, usual)) throw unsupported(`The hash ${name}`);
  return usual;
}

export function digestOf(name: string): CHash {
  return DIGESTS[digestName(name)];
}

let lastDerived: { inputs: string; key: Uint8Array } | undefined;

/** PBKDF2. It is slow here, and a pool of PostgreSQL connections derives the same key for each one. */
export function stretch(
  password: Uint8Array,
  salt: Uint8Array,
  c: number,
  dkLen: number,
  digest: string,
): Uint8Array {
  const inputs = JSON.stringify([toLatin1(sha256(password)), toLatin1(salt), c, dkLen, digest]);
  if (lastDerived?.inputs !== inputs)
    lastDerived = { inputs, key: pbkdf2(digestOf(digest), password, salt, { c, dkLen }) };
  return lastDerived.key.slice();
}
