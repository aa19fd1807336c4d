/** `node:buffer`. The package converts text a character at a time, so the engine's conversions take over. */

import packaged from "buffer/index.js";

import {
  Bytes,
  type Codecs,
  decodeUtf8,
  encodeUtf8,
  fitUtf8,
  fromLatin1,
  toBytes,
  toLatin1,
} from "../encoding.js";

const { Buffer: Packaged } = packaged;
const { INSPECT_MAX_BYTES, SlowBuffer, kMaxLength } = packaged as Record<string, unknown>;

export const Buffer = Packaged as unknown as BufferConstructor;

interface Codec {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array & Codecs): string;
}

/** Node takes either alphabet, skips what is in neither, and stops at the padding. */
function fromBase64(text: string): Uint8Array {
  try {
    return Bytes.fromBase64(text);
  } catch {
    const digits = text
      .split("=")[0]
      .replaceAll("-", "+")
      .replaceAll("_", "/")
      .replace(/[^a-z0-9+/]/gi, "");
    return Bytes.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  }
}

const lowByte = (unit: string): string => String.fromCharCode(unit.charCodeAt(0) & 0xff);
const utf8: Codec = { encode: encodeUtf8, decode: decodeUtf8 };
const latin1: Codec = {
  encode: (text) => fromLatin1(text.replace(/[\u0100-\uffff]/g, lowByte)),
  decode: toLatin1,
};
const CODECS = new Map<string, Codec>(
  Object.entries({
    utf8,
    "utf-8": utf8,
    latin1,
    binary: latin1,
    base64: { encode: fromBase64, decode: (bytes) => bytes.toBase64() },
    base64url: {
      encode: fromBase64,
      decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }),
    },
    hex: {
      encode: (text) => Bytes.fromHex(/^(?:[0-9a-f]{2})*/i.exec(text)![0]),
      decode: (bytes) => bytes.toHex(),
    },
  } satisfies Record<string, Codec>),
);

function codecOf(encoding: unknown): Codec | undefined {
  return encoding && typeof encoding === "string" ? CODECS.get(encoding.toLowerCase()) : utf8;
}

/** A Buffer over the same memory. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Object.setPrototypeOf(toBytes(bytes), Buffer.prototype);
}

/** The bytes of what Node's functions take as data. */
export function dataOf(data: unknown, encoding?: string | null): Uint8Array {
  return toBytes(
    typeof data === "string" ? Buffer.from(data, encoding as BufferEncoding) : (data as ArrayBuffer),
  );
}

/** Text if there is an encoding, as Node's functions give their results. */
export function encoded(bytes: Uint8Array, encoding?: string | null): Buffer | string {
  return encoding && encoding !== "buffer"
    ? asBuffer(bytes).toString(encoding as BufferEncoding)
    : asBuffer(bytes);
}

const { from, byteLength, isEncoding } = Packaged;
const { toString, write } = Packaged.prototype;

Object.assign(Buffer, {
  from(value: unknown, encoding?: unknown, length?: number) {
    const codec = typeof value === "string" && codecOf(encoding);
    return codec ? asBuffer(codec.encode(value)) : Reflect.apply(from, Buffer, [value, encoding, length]);
  },
  byteLength: (value: string, encoding?: string) =>
    (typeof value === "string" && codecOf(encoding)?.encode(value).length) || byteLength(value, encoding),
  isEncoding: (encoding: string) => CODECS.has(encoding) || isEncoding(encoding),
});

Object.assign(Buffer.prototype, {
  toString(this: Buffer, encoding?: string, start = 0, end = Infinity) {
    const bytes = toBytes(this).subarray(Math.max(start, 0), Math.max(end, 0));
    return (
      codecOf(encoding)?.decode(bytes as Uint8Array & Codecs) ?? toString.call(this, encoding, start, end)
    );
  },
  write(this: Buffer, text: string, ...rest: unknown[]) {
    const [offset = 0, length = Infinity] = rest.map((value) =>
      typeof value === "number" ? value : undefined,
    );
    const codec = codecOf(rest.find((value) => typeof value === "string"));
    if (!codec || offset < 0 || offset > this.length) return Reflect.apply(write, this, [text, ...rest]);
    const room = Math.min(length, this.length - offset);
    const bytes = codec === utf8 ? fitUtf8(text, room) : codec.encode(text).subarray(0, room);
    this.set(bytes, offset);
    return bytes.length;
  },
});

// Node has these without documenting them, and database drivers call them.
for (const name of ["utf8", "latin1", "ascii", "hex", "base64", "ucs2"] as const) {
  Object.assign(Buffer.prototype, {
    [`${name}Slice`](this: Buffer, start?: number, end?: number) {
      return this.toString(name, start, end);
    },
    [`${name}Write`](this: Buffer, text: string, offset = 0, length = this.length - offset) {
      return this.write(text, offset, length, name);
    },
  });
}

globalThis.Buffer = Buffer;

/** The engine's limit. */
const kStringMaxLength = 2 ** 30 - 1;

export default {
  Blob,
  Buffer,
  File,
  INSPECT_MAX_BYTES,
  SlowBuffer,
  atob,
  btoa,
  constants: { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: kStringMaxLength },
  isAscii: (data: ArrayBuffer) => toBytes(data).every((byte) => byte < 0x80),
  isUtf8: (data: ArrayBuffer) =>
    asBuffer(encodeUtf8(decodeUtf8(toBytes(data)))).equals(asBuffer(toBytes(data))),
  kMaxLength,
  kStringMaxLength,
} as object;
