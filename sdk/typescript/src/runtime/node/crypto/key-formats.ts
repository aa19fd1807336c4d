/** Keys in DER, to and from JWKs. */

import { concat } from "../../encoding.js";
import { unsupported } from "../../unsupported.js";
import { asBuffer, dataOf } from "../buffer.js";
import { type Jwk, curveOf, fromField, pointOf, privateJwk, publicJwk, toField } from "./curves.js";

const [INTEGER, BITS, OCTETS, NULL, OID, SEQUENCE, FIRST, SECOND] = [2, 3, 4, 5, 6, 0x30, 0xa0, 0xa1];
const OIDS = { RSA: "2a864886f70d010101", EC: "2a8648ce3d0201", OKP: "2b6570" };
const RSA_FIELDS = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];

type Element = { tag: number; body: Uint8Array };

function elements(bytes: Uint8Array): Element[] {
  const found = [];
  for (let at = 0; at < bytes.length;) {
    const [tag, first] = [bytes[at++], bytes[at++]];
    const length =
      first < 0x80
        ? first
        : bytes.subarray(at, (at += first - 0x80)).reduce((sum, byte) => sum * 256 + byte, 0);
    if (!(at + length <= bytes.length)) throw new Error("The key is not valid DER.");
    found.push({ tag, body: bytes.subarray(at, (at += length)) });
  }
  return found;
}

const members = (der: Uint8Array): Element[] => elements(elements(der)[0].body);
const hex = ({ body }: Element): string => asBuffer(body).toString("hex");

function element(tag: number, ...parts: Uint8Array[]): Uint8Array {
  const body = concat(parts);
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length];
  return concat([Uint8Array.of(tag, ...size), body]);
}

const integer = (...bytes: number[]): Uint8Array =>
  element(INTEGER, Uint8Array.from(bytes[0] < 0x80 ? bytes : [0, ...bytes]));
const bits = (bytes: Uint8Array): Uint8Array => element(BITS, Uint8Array.of(0), bytes);
const oid = (digits: string): Uint8Array => element(OID, dataOf(digits, "hex"));

function readRsa(numbers: Element[]): Jwk {
  // A private key begins with its version.
  const fields = numbers
    .slice(numbers.length > 2 ? 1 : 0, 9)
    .map(({ body }) => toField(body.subarray(Number(body[0] === 0))));
  return { kty: "RSA", ...Object.fromEntries(fields.map((field, index) => [RSA_FIELDS[index], field])) };
}

function readAlgorithm({ body }: Element): string {
  const [kind, parameter] = elements(body);
  if (hex(kind) === OIDS.RSA) return "RSA";
  if (hex(kind) === OIDS.OKP) return "Ed25519";
  if (hex(kind) === OIDS.EC) return hex(parameter);
  throw unsupported("A key that is encrypted, or is not RSA, EC or Ed25519,");
}

/** Reads PKCS #1, PKCS #8, SEC 1, SPKI or a certificate, which differ in their shapes. */
export function fromDer(der: Uint8Array): Jwk {
  return fromMembers(members(der));
}

function fromMembers(parts: Element[]): Jwk {
  const [first, second, third] = parts;
  if (second?.tag === INTEGER) return readRsa(parts);
  if (first.tag === INTEGER && second.tag === OCTETS)
    return privateJwk(hex(elements(third.body)[0]), second.body);
  if (first.tag === INTEGER) {
    const algorithm = readAlgorithm(second);
    if (algorithm === "RSA") return fromDer(third.body);
    return privateJwk(
      algorithm,
      (algorithm === "Ed25519" ? elements(third.body)[0] : members(third.body)[1]).body,
    );
  }
  if (third) return fromMembers(elements(elements(first.body).filter(({ tag }) => tag !== FIRST)[5].body));
  const [algorithm, key] = [readAlgorithm(first), second.body.subarray(1)];
  return algorithm === "RSA" ? fromDer(key) : publicJwk(algorithm, key);
}

function writeRsa(jwk: Jwk): Uint8Array {
  const numbers = RSA_FIELDS.slice(0, jwk.d ? 8 : 2).map((name) => integer(...fromField(jwk[name])));
  return element(SEQUENCE, ...(jwk.d ? [integer(0)] : []), ...numbers);
}

function writeEc(jwk: Jwk, ...curve: Uint8Array[]): Uint8Array {
  return element(
    SEQUENCE,
    integer(1),
    element(OCTETS, fromField(jwk.d)),
    ...curve,
    element(SECOND, bits(pointOf(jwk))),
  );
}

export function toDer(jwk: Jwk, type: string): Uint8Array {
  const kty = jwk.kty as keyof typeof OIDS;
  const parameters = kty === "OKP" ? [] : [kty === "RSA" ? element(NULL) : oid(curveOf(jwk.crv).oid)];
  const algorithm = element(SEQUENCE, oid(OIDS[kty]), ...parameters);
  if (type === "pkcs1" && kty === "RSA") return writeRsa(jwk);
  if (type === "sec1" && kty === "EC" && jwk.d) return writeEc(jwk, element(FIRST, ...parameters));
  if (type === "spki" && !jwk.d)
    return element(SEQUENCE, algorithm, bits(kty === "RSA" ? writeRsa(jwk) : pointOf(jwk)));
  if (type !== "pkcs8" || !jwk.d) throw new TypeError(`This key can't be written as ${type}.`);
  const key = kty === "RSA" ? writeRsa(jwk) : kty === "EC" ? writeEc(jwk) : element(OCTETS, fromField(jwk.d));
  return element(SEQUENCE, integer(0), algorithm, element(OCTETS, key));
}
