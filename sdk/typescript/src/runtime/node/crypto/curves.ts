/** The elliptic curves, by their names in a JWK. */

import { ed25519 } from "@noble/curves/ed25519.js";
import { p256, p384, p521 } from "@noble/curves/nist.js";
import { secp256k1 } from "@noble/curves/secp256k1.js";

import { unsupported } from "../../unsupported.js";
import { asBuffer, dataOf } from "../buffer.js";

export type Jwk = Record<string, string>;

export const CURVES = [
  { crv: "P-256", name: "prime256v1", oid: "2a8648ce3d030107", ecdsa: p256 },
  { crv: "P-384", name: "secp384r1", oid: "2b81040022", ecdsa: p384 },
  { crv: "P-521", name: "secp521r1", oid: "2b81040023", ecdsa: p521 },
  { crv: "secp256k1", name: "secp256k1", oid: "2b8104000a", ecdsa: secp256k1 },
];

export function curveOf(id: string): (typeof CURVES)[number] {
  const curve = CURVES.find(({ crv, name, oid }) => [crv, name, oid].includes(id));
  if (!curve) throw unsupported(`The curve ${id}`);
  return curve;
}

export const toField = (bytes: Uint8Array): string => asBuffer(bytes).toString("base64url");
export const fromField = (field: string): Uint8Array => dataOf(field, "base64url");

/** The public key as SEC 1 or Ed25519 writes it. */
export function pointOf({ kty, x, y }: Jwk): Uint8Array {
  return kty === "OKP" ? fromField(x) : Uint8Array.of(4, ...fromField(x), ...fromField(y));
}

export function publicJwk(id: string, point: Uint8Array): Jwk {
  if (id === "Ed25519") return { kty: "OKP", crv: id, x: toField(point) };
  const { crv, ecdsa } = curveOf(id);
  const both = ecdsa.Point.fromBytes(point).toBytes(false).subarray(1);
  return {
    kty: "EC",
    crv,
    x: toField(both.subarray(0, both.length / 2)),
    y: toField(both.subarray(both.length / 2)),
  };
}

/** Without `secret`, it is a new key. */
export function privateJwk(id: string, secret?: Uint8Array): Jwk {
  const d = secret ?? (id === "Ed25519" ? ed25519 : curveOf(id).ecdsa).utils.randomSecretKey();
  const point = id === "Ed25519" ? ed25519.getPublicKey(d) : curveOf(id).ecdsa.getPublicKey(d, false);
  return { ...publicJwk(id, point), d: toField(d) };
}
