/** Open files, by number. */

import * as constants from "unenv/node/internal/fs/constants";
import type { Descriptor } from "wasi:filesystem/preopens@0.2.12";

import { toBytes } from "../../encoding.js";
import { writeAll } from "../../streams.js";
import { dataOf } from "../buffer.js";
import { coded } from "../errors.js";
import { type Mode, checkMode } from "./options.js";
import type { Entry } from "./overlay.js";
import { type PathLike, at, attempt, failure } from "./root.js";
import { type StatOptions, Stats, mounted, refuseBigint, statOf } from "./stats.js";

const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY } = constants;
const CHUNK = 1 << 20;

type Readable = Pick<Descriptor, "read" | "stat"> & Disposable;
type Position = number | bigint | null | undefined;
type Range = { offset?: number; length?: number; position?: Position };

interface OpenFile {
  descriptor: Readable | Descriptor;
  appends: boolean;
  position: number;
}

const files = new Map<number, OpenFile>();
/** The first three are the standard streams. */
let lastNumber = 2;

function flagsOf(flag: string | number): number {
  if (typeof flag === "number") return flag;
  const [, kind] = /^(?:(r)s?|[wa][xs]?)\+?$/.exec(flag) ?? [0, null];
  if (kind === null) throw coded(new TypeError(`${flag} is not a flag of open.`), "ERR_INVALID_ARG_VALUE");
  const access = flag.includes("+") ? O_RDWR : kind ? 0 : O_WRONLY;
  if (kind) return access;
  return access | O_CREAT | (flag[0] === "a" ? O_APPEND : O_TRUNC) | (flag.includes("x") ? O_EXCL : 0);
}

function inMemory(entry: Entry): Readable {
  const bytes = entry instanceof Map ? undefined : entry();
  return {
    read(length, offset) {
      if (!bytes) throw failure("is-directory", "read");
      return [bytes.slice(Number(offset), Number(offset + length)), offset + length >= bytes.length];
    },
    stat: () => statOf(entry),
    [Symbol.dispose]() {},
  };
}

export function open(path: PathLike, flag?: string | number | null, mode?: Mode, caller = "open"): number {
  const flags = flagsOf(flag ?? "r");
  const has = (bits: number): boolean => (flags & bits) !== 0;
  if (has(O_CREAT)) checkMode(caller, mode, 0o644);
  const how = {
    create: has(O_CREAT),
    directory: has(O_DIRECTORY),
    exclusive: has(O_EXCL),
    truncate: has(O_TRUNC),
  };
  const access = { read: !has(O_WRONLY), write: has(O_WRONLY | O_RDWR) };
  const entry = !access.write && mounted("open", path);
  const descriptor = entry
    ? inMemory(entry)
    : at("open", [path], (root, path) => root.openAt({ symlinkFollow: !has(O_NOFOLLOW) }, path, how, access));
  files.set(++lastNumber, { descriptor, appends: has(O_APPEND), position: 0 });
  return lastNumber;
}

function use<T>(syscall: string, fd: number, step: (file: OpenFile) => T): T {
  const file = files.get(fd);
  if (!file) throw failure("bad-descriptor", syscall);
  return attempt(() => step(file), syscall);
}

function change<T>(syscall: string, fd: number, step: (descriptor: Descriptor, file: OpenFile) => T): T {
  return use(syscall, fd, (file) => {
    if (!("write" in file.descriptor)) throw failure("bad-descriptor", syscall);
    return step(file.descriptor, file);
  });
}

export function close(fd: number): void {
  use("close", fd, ({ descriptor }) => descriptor[Symbol.dispose]());
  files.delete(fd);
}

const isGiven = (position: Position): position is number | bigint => (position ?? -1) >= 0;

/** Up to `length` bytes, and none at the end of the file. */
export function readChunk(fd: number, length = CHUNK, position?: Position): Uint8Array {
  return use("read", fd, (file) => {
    if (file.position === 0 && file.descriptor.stat().type === "directory")
      throw failure("is-directory", "read");
    const [bytes] = file.descriptor.read(
      BigInt(length),
      BigInt(isGiven(position) ? position : file.position),
    );
    if (!isGiven(position)) file.position += bytes.length;
    return bytes;
  });
}

function rangeOf(buffer: ArrayBufferView, args: unknown[]): [Uint8Array, Position] {
  const [first, length, position] = args;
  const range = (typeof first === "object" && first ? first : { offset: first, length, position }) as Range;
  return [
    toBytes(buffer)
      .subarray(range.offset ?? 0)
      .subarray(0, range.length ?? undefined),
    range.position,
  ];
}

export function read(fd: number, buffer: ArrayBufferView, ...range: unknown[]): number {
  const [target, position] = rangeOf(buffer, range);
  let done = 0;
  while (done < target.length) {
    const bytes = readChunk(fd, target.length - done, isGiven(position) ? Number(position) + done : null);
    if (bytes.length === 0) break;
    target.set(bytes, done);
    done += bytes.length;
  }
  return done;
}

export function write(fd: number, data: string | ArrayBufferView, ...rest: unknown[]): number {
  const [bytes, position] =
    typeof data === "string" ? [dataOf(data, rest[1] as string), rest[0] as Position] : rangeOf(data, rest);
  if (fd === 1 || fd === 2) process[fd === 1 ? "stdout" : "stderr"].write(bytes.slice());
  else
    change("write", fd, (descriptor, file) =>
      file.appends ? append(descriptor, bytes) : overwrite(descriptor, file, bytes, position),
    );
  return bytes.length;
}

function overwrite(descriptor: Descriptor, file: OpenFile, bytes: Uint8Array, position: Position): void {
  const start = isGiven(position) ? Number(position) : file.position;
  for (let done = 0; done < bytes.length;)
    done += Number(descriptor.write(bytes.slice(done, done + CHUNK), BigInt(start + done)));
  if (!isGiven(position)) file.position += bytes.length;
}

/** A write at the size that was just read would overwrite what a parallel call has appended since. */
function append(descriptor: Descriptor, bytes: Uint8Array): void {
  using stream = descriptor.appendViaStream();
  writeAll(stream, bytes);
}

export function fstat(fd: number, options?: StatOptions): Stats {
  refuseBigint(options);
  return new Stats(use("fstat", fd, ({ descriptor }) => descriptor.stat()));
}

export function fsync(fd: number): void {
  if (fd !== 1 && fd !== 2) change("fsync", fd, (descriptor) => descriptor.sync());
}

export function ftruncate(fd: number, length = 0): void {
  change("ftruncate", fd, (descriptor) => descriptor.setSize(BigInt(length)));
}
