/** UTF-8, by way of functions that are native to the engine: a loop over bytes is many times slower. */

import { unsupported } from "./unsupported.js";

/** The engine's native conversions, which TypeScript's library does not have yet. */
export interface Codecs {
  toBase64(options?: { alphabet: string; omitPadding: boolean }): string;
  toHex(): string;
}
export const Bytes = Uint8Array as unknown as Record<"fromBase64" | "fromHex", (text: string) => Uint8Array>;

/** Long text is converted in parts, so that a few accents don't put all of it on the slow path. */
const PART = 16384;
const HIGH_BITS = BigInt(`0x${"80".repeat(PART)}`);
/** What windows-1252 has at 0x80 to 0x9f. */
const WINDOWS = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
const LABELS: [RegExp, string][] = [
  [/^(unicode-1-1-)?utf-?8$/i, "utf-8"],
  [/^utf-16(le)?$/i, "utf-16le"],
  [/^utf-16be$/i, "utf-16be"],
  [/^(latin1|iso-8859-1|(us-)?ascii|windows-1252)$/i, "windows-1252"],
];
const LEAD = String.raw`\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]`;
const LONG_LEAD = String.raw`\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf]`;
/** A whole character, captured, or else as much of a broken one as stands for one U+FFFD. */
const SEQUENCE = new RegExp(
  String.raw`((?:[\xc2-\xdf]|${LEAD}|(?:${LONG_LEAD})[\x80-\xbf])[\x80-\xbf])|(?:${LONG_LEAD})[\x80-\xbf]?|${LEAD}|[\x80-\xff]`,
  "g",
);
const UNFINISHED = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;

export function toBytes(source: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  // `Uint8Array` would take anything else for a length or a list.
  if (!(source instanceof ArrayBuffer))
    throw new TypeError("The data has to be an ArrayBuffer or a view of one.");
  return new Uint8Array(source);
}

export function concat(chunks: Uint8Array[]): Uint8Array {
  if (chunks.length === 1) return chunks[0];
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** One character for each byte. */
export function toLatin1(bytes: Uint8Array): string {
  return atob((bytes as Uint8Array & Codecs).toBase64());
}

export function fromLatin1(text: string): Uint8Array {
  return Bytes.fromBase64(btoa(text));
}

/** Tests all the bytes at once, as one number. A regular expression takes three times as long. */
function isAscii(part: Uint8Array): boolean {
  return (BigInt(`0x0${(part as Uint8Array & Codecs).toHex()}`) & HIGH_BITS) === 0n;
}

function asAscii(part: string): Uint8Array | undefined {
  try {
    const bytes = fromLatin1(part);
    return isAscii(bytes) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

export function encodeUtf8(text: string): Uint8Array {
  const parts = [];
  for (let at = 0, end; at < text.length; at = end) {
    end = at + PART;
    if (text.codePointAt(end - 1)! > 0xffff) end--;
    const part = text.slice(at, end);
    parts.push(asAscii(part) ?? fromLatin1(unescape(encodeURIComponent(part.toWellFormed()))));
  }
  return concat(parts);
}

export function decodeUtf8(bytes: Uint8Array, fatal = false): string {
  const parts = [];
  for (let at = 0, end; at < bytes.length; at = end) {
    end = at + PART;
    if (end < bytes.length) end -= unfinishedUtf8(bytes.subarray(at, end));
    const part = bytes.subarray(at, end);
    parts.push(isAscii(part) ? toLatin1(part) : decodeMixed(toLatin1(part), fatal));
  }
  return parts.join("");
}

function decodeMixed(bytes: string, fatal: boolean): string {
  try {
    return decodeURIComponent(escape(bytes));
  } catch {
    if (fatal) throw new TypeError("The data is not valid UTF-8.");
    return decodeURIComponent(escape(bytes.replace(SEQUENCE, (_, whole) => whole ?? "\xef\xbf\xbd")));
  }
}

/** How many bytes at the end are the start of a character. */
function unfinishedUtf8(bytes: Uint8Array): number {
  return UNFINISHED.exec(toLatin1(bytes.subarray(-3)))?.[0].length ?? 0;
}

interface Decoding {
  unfinished(bytes: Uint8Array): number;
  decode(bytes: Uint8Array, fatal: boolean): string;
}

function utf16(littleEndian: boolean): Decoding {
  const unit = (bytes: Uint8Array, at: number): number =>
    littleEndian ? bytes[at] | (bytes[at + 1] << 8) : (bytes[at] << 8) | bytes[at + 1];
  return {
    unfinished(bytes) {
      const odd = bytes.length % 2;
      return odd + ((unit(bytes, bytes.length - odd - 2) & 0xfc00) === 0xd800 ? 2 : 0);
    },
    decode(bytes, fatal) {
      const units = Array.from({ length: bytes.length >> 1 }, (_, at) =>
        String.fromCharCode(unit(bytes, 2 * at)),
      );
      const text = units.join("") + (bytes.length % 2 ? "\ud800" : "");
      if (fatal && !text.isWellFormed()) throw new TypeError("The data is not valid UTF-16.");
      return text.toWellFormed();
    },
  };
}

const DECODINGS: Record<string, Decoding> = {
  "utf-8": { unfinished: unfinishedUtf8, decode: decodeUtf8 },
  "utf-16be": utf16(false),
  "utf-16le": utf16(true),
  "windows-1252": {
    unfinished: () => 0,
    decode: (bytes) => toLatin1(bytes).replace(/[\x80-\x9f]/g, (byte) => WINDOWS[byte.charCodeAt(0) - 0x80]),
  },
};

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return encodeUtf8(String(text));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = fitUtf8(text, target.length);
    target.set(bytes);
    return { read: decodeUtf8(bytes).length, written: bytes.length };
  }
}

/** As many whole characters of `text` as fit in `room` bytes. */
export function fitUtf8(text: string, room: number): Uint8Array {
  const bytes = encodeUtf8(text);
  return bytes.length <= room ? bytes : bytes.subarray(0, room - unfinishedUtf8(bytes.subarray(0, room)));
}

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  /** The start of a character that the last chunk of a stream cut off. */
  #held = new Uint8Array();
  #begun = false;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    const encoding = LABELS.find(([labels]) => labels.test(label))?.[1];
    if (!encoding) throw unsupported(`The encoding ${label} of TextDecoder`);
    this.encoding = encoding;
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(source: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    const bytes = this.#held.length > 0 ? concat([this.#held, toBytes(source)]) : toBytes(source);
    const { unfinished, decode } = DECODINGS[this.encoding];
    const end = bytes.length - (stream ? unfinished(bytes) : 0);
    this.#held = bytes.slice(end);
    const text = decode(bytes.subarray(0, end), this.fatal);
    const hasMark = !this.#begun && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#begun = stream && (this.#begun || text !== "");
    return hasMark ? text.slice(1) : text;
  }
}
