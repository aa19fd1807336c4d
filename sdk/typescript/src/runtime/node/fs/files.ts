/** What is done with whole files. */

import { COPYFILE_EXCL, W_OK, X_OK } from "unenv/node/internal/fs/constants";
import type { NewTimestamp } from "wasi:filesystem/preopens@0.2.12";

import { concat } from "../../encoding.js";
import { unsupported } from "../../unsupported.js";
import { dataOf, encoded } from "../buffer.js";
import { close, fsync, ftruncate, open, readChunk, write } from "./descriptors.js";
import { type Mode, type Options, settings } from "./options.js";
import { FOLLOW, type PathLike, absolute, at, failure, textOf } from "./root.js";
import { mounted, stats } from "./stats.js";

type File = PathLike | number;
type Time = Date | number | string;

const MOST_LINKS = 40;

function withFile<T>(
  caller: string,
  file: File,
  flag: string | number,
  mode: Mode | undefined,
  step: (fd: number) => T,
): T {
  if (typeof file === "number") return step(file);
  const fd = open(file, flag, mode, caller);
  try {
    return step(fd);
  } finally {
    close(fd);
  }
}

export function readFile(file: File, options?: Options): string | Buffer {
  const { encoding, flag = "r" } = settings(options);
  return withFile("readFile", file, flag, undefined, (fd) => {
    const chunks = [];
    for (let chunk; (chunk = readChunk(fd)).length > 0;) chunks.push(chunk);
    return encoded(concat(chunks), encoding);
  });
}

function store(caller: string, usualFlag: string, file: File, data: unknown, options?: Options): void {
  const { encoding, flag = usualFlag, flush, mode } = settings(options);
  const bytes = dataOf(data, encoding);
  withFile(caller, file, flag, mode, (fd) => {
    write(fd, bytes);
    if (flush) fsync(fd);
  });
}

export function writeFile(file: File, data: unknown, options?: Options): void {
  store("writeFile", "w", file, data, options);
}

export function appendFile(file: File, data: unknown, options?: Options): void {
  store("appendFile", "a", file, data, options);
}

export function copyFile(from: PathLike, to: PathLike, mode = 0): void {
  writeFile(to, readFile(from), { flag: mode & COPYFILE_EXCL ? "wx" : "w" });
}

export function truncate(path: PathLike, length = 0): void {
  withFile("truncate", path, "r+", undefined, (fd) => ftruncate(fd, length));
}

/** WASI can't say whether a folder could be written, so that shows only when it is tried. */
export function access(path: PathLike, mode = 0): void {
  if (stats(path, true, "access").isDirectory()) return;
  if (mode & X_OK) throw unsupported("X_OK of access", "WASI has no file permissions.");
  if (mode & W_OK)
    at("access", [path], (root, path) => root.openAt(FOLLOW, path, {}, { write: true })[Symbol.dispose]());
}

export function rename(from: PathLike, to: PathLike): void {
  at("rename", [from, to], (root, from, to) => root.renameAt(from, root, to));
}

export function unlink(path: PathLike): void {
  at("unlink", [path], (root, path) => root.unlinkFileAt(path));
}

export function link(from: PathLike, to: PathLike): void {
  at("link", [from, to], (root, from, to) => root.linkAt({}, from, root, to));
}

export function symlink(target: PathLike, path: PathLike): void {
  at("symlink", [path], (root, path) => root.symlinkAt(textOf(target), path));
}

export function readlink(path: PathLike, options?: Options): string | Buffer {
  if (mounted("readlink", path)) throw failure("invalid", "readlink", textOf(path));
  return named(
    at("readlink", [path], (root, path) => root.readlinkAt(path)),
    options,
  );
}

export function realpath(path: PathLike, options?: Options): string | Buffer {
  stats(path, true, "realpath");
  const [real, rest]: string[][] = [[], absolute(textOf(path)).split("/")];
  for (let links = 0, name; (name = rest.shift()) !== undefined;) {
    if (name === "..") real.pop();
    if (/^\.{0,2}$/.test(name)) continue;
    const next = `/${[...real, name].join("/")}`;
    if (!stats(next, false, "realpath").isSymbolicLink()) {
      real.push(name);
      continue;
    }
    if (++links > MOST_LINKS) throw failure("loop", "realpath", textOf(path));
    const target = readlink(next) as string;
    if (target.startsWith("/")) real.length = 0;
    rest.unshift(...target.split("/"));
  }
  return named(`/${real.join("/")}`, options);
}

/** A file's name in the encoding that was asked for. */
export function named(name: string, options?: Options): string | Buffer {
  const { encoding } = settings(options);
  return encoding ? encoded(dataOf(name), encoding) : name;
}

export function utimes(path: PathLike, accessed: Time, modified: Time): void {
  at("utime", [path], (root, path) => root.setTimesAt(FOLLOW, path, stamp(accessed), stamp(modified)));
}

function stamp(time: Time): NewTimestamp {
  const nanoseconds = BigInt(Math.round(Number(time) * (time instanceof Date ? 1e3 : 1e6))) * 1000n;
  return {
    tag: "timestamp",
    val: { seconds: nanoseconds / 10n ** 9n, nanoseconds: Number(nanoseconds % 10n ** 9n) },
  };
}
