/** `node:crypto` and `crypto.subtle`. */

import crypto from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";

import { type Cases, failure } from "./cases.ts";

const { subtle } = globalThis.crypto;
const [message, secret] = [Buffer.from("signed"), Buffer.alloc(32, "key")];
const hex = (bytes: ArrayBuffer): string => Buffer.from(bytes).toString("hex");
const KINDS = ["rsa", "p256", "p384", "ed25519"];
const digestFor = (kind: string): string | null => (kind === "ed25519" ? null : "sha256");

export function signatures(keys: Record<string, string>): Record<string, string> {
  const pss = crypto.sign("sha256", message, {
    key: keys.rsa,
    padding: crypto.constants.RSA_PKCS1_PSS_PADDING,
  });
  const signed = KINDS.map((kind) => [
    kind,
    crypto.sign(digestFor(kind), message, keys[kind]).toString("hex"),
  ]);
  return {
    ...Object.fromEntries(signed),
    pss: pss.toString("hex"),
    oaep: crypto.publicEncrypt(keys.rsa, message).toString("hex"),
  };
}

export const cryptography: Cases = {
  hashes: async () => [
    ["md5", "sha1", "SHA256", "sha-384", "sha512", "sha3-256", "ripemd160", "blake2b512"].map((name) => [
      crypto.createHash(name).update("ä").update("00", "hex").copy().digest("base64url"),
      crypto.createHmac(name, crypto.createSecretKey(secret)).update(message).digest(),
    ]),
    await buffer(Readable.from(["a", "b"]).pipe(crypto.createHash("sha1"))),
  ],

  derivation: async () => [
    await promisify(crypto.pbkdf2)("word", "salt", 10, 40, "sha256"),
    ["word", "word", "other"].map((word) => crypto.pbkdf2Sync(word, "salt", 10, 40, "sha256").reverse()),
    crypto.scryptSync("word", "salt", 16, { N: 16 }),
    hex(crypto.hkdfSync("sha256", secret, "salt", "info", 16)),
  ],

  random: async () => [
    new Set(Array.from({ length: 200 }, () => crypto.randomInt(3, 6))).size,
    (await promisify(crypto.randomBytes)(5)).length,
    crypto.randomFillSync(Buffer.alloc(20), 2, 16).map((byte, at) => (at < 2 || at > 17 ? byte : 1)),
    [crypto.timingSafeEqual(secret, secret), await failure(() => crypto.timingSafeEqual(secret, message))],
  ],

  ciphers: () =>
    Object.entries({ "aes-256-cbc": 16, "aes-256-ctr": 16, "aes-256-ecb": 0 }).map(([name, length]) => {
      const iv = Buffer.alloc(length, 255);
      const [cipher, decipher] = [
        crypto.createCipheriv(name, secret, iv),
        crypto.createDecipheriv(name, secret, iv),
      ];
      const parts = [
        ...["ä".repeat(9), "b", "c".repeat(45)].map((part) => cipher.update(part)),
        cipher.final(),
      ];
      return [parts, parts.map((part) => decipher.update(part, undefined, "utf8")), decipher.final("utf8")];
    }),

  authenticated: () =>
    Promise.all(
      (
        [
          ["aes-256-gcm", 12],
          ["aes-256-gcm", 16],
          ["chacha20-poly1305", 12],
        ] as ["aes-256-gcm", number][]
      ).map(async ([name, length]) => {
        const iv = Buffer.alloc(length, 1);
        const cipher = crypto.createCipheriv(name, secret, iv).setAAD(message);
        const sealed =
          ["a".repeat(20), "b".repeat(70)].map((part) => cipher.update(part, "utf8", "base64")).join("") +
          cipher.final("base64");
        const open = (associated: Buffer): string => {
          const decipher = crypto
            .createDecipheriv(name, secret, iv)
            .setAAD(associated)
            .setAuthTag(cipher.getAuthTag());
          return decipher.update(sealed, "base64", "utf8") + decipher.final("utf8");
        };
        return [sealed, cipher.getAuthTag(), open(message), await failure(() => open(secret))];
      }),
    ),

  keyFormats: ({ keys }) => [
    KINDS.map((kind) => {
      const key = crypto.createPrivateKey(keys[kind]);
      const own = kind === "ed25519" ? "pkcs8" : kind === "rsa" ? "pkcs1" : "sec1";
      const [pem, jwk] = [key.export({ type: own, format: "pem" }), key.export({ format: "jwk" })];
      const spki = crypto
        .createPublicKey({ key: jwk, format: "jwk" })
        .export({ type: "spki", format: "pem" });
      return [
        [pem, jwk, spki, key.export({ type: "pkcs8", format: "der" })],
        [crypto.createPrivateKey(pem).equals(key), crypto.createPublicKey(spki).type, key.asymmetricKeyType],
      ];
    }),
    crypto.createPublicKey(keys.certificate).export({ format: "jwk" }),
  ],

  signatures: ({ keys, signatures }) => [
    KINDS.map((kind) => {
      const [digest, key] = [digestFor(kind), crypto.createPublicKey(keys[kind])];
      const [ours, nodes] = [crypto.sign(digest, message, keys[kind]), Buffer.from(signatures[kind], "hex")];
      const checks = [ours, nodes, secret].map((signature) => crypto.verify(digest, message, key, signature));
      return [checks, crypto.verify(digest, secret, key, nodes)];
    }),
    crypto.createSign("RSA-SHA512").update(message).sign(keys.rsa, "base64"),
    crypto
      .createVerify("sha256")
      .update(message)
      .verify({ key: keys.rsa, padding: 6 }, signatures.pss, "hex"),
    crypto.privateDecrypt(keys.rsa, Buffer.from(signatures.oaep, "hex")),
  ],

  async webSecrets() {
    const mac = await subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, true, ["sign"]);
    const word = await subtle.importKey("raw", message, "PBKDF2", false, ["deriveKey"]);
    const derivation = { name: "PBKDF2", hash: "SHA-1", salt: secret, iterations: 2 };
    const key = await subtle.deriveKey(derivation, word, { name: "AES-GCM", length: 128 }, false, [
      "encrypt",
      "decrypt",
    ]);
    const gcm = { name: "AES-GCM", iv: secret.subarray(0, 12) };
    const sealed = await subtle.encrypt(gcm, key, message);
    return [
      [await subtle.digest("SHA-256", message), await subtle.sign("HMAC", mac, message), sealed].map(hex),
      [mac.algorithm, await subtle.exportKey("jwk", mac), hex(await subtle.decrypt(gcm, key, sealed))],
      await failure(() => subtle.decrypt(gcm, key, secret)),
      await failure(() => subtle.verify("HMAC", mac, secret, message)),
    ];
  },

  async webSignatures({ keys }) {
    const der = crypto.createPrivateKey(keys.rsa).export({ type: "pkcs8", format: "der" });
    const rsa = await subtle.importKey("pkcs8", der, { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }, false, [
      "sign",
    ]);
    const ecdsa = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
    const pair = await subtle.generateKey(ecdsa, false, ["sign", "verify"]);
    const signature = await subtle.sign(ecdsa, pair.privateKey, message);
    return [
      [hex(await subtle.sign(rsa.algorithm.name, rsa, message)), Object(rsa.algorithm).modulusLength],
      [signature.byteLength, await subtle.verify(ecdsa, pair.publicKey, signature, message)],
    ];
  },
};
