/** `stat` and its kin. */

import type { Stat, Timestamp } from "wasi:filesystem/preopens@0.2.12";

import { unsupported } from "../../unsupported.js";
import { type Entry, findMounted } from "./overlay.js";
import { type PathLike, at, failure, textOf } from "./root.js";

class Typed {
  readonly #type: string;

  constructor(type: string) {
    this.#type = type;
  }

  static {
    const TYPES = {
      isBlockDevice: "block-device",
      isCharacterDevice: "character-device",
      isDirectory: "directory",
      isFIFO: "fifo",
      isFile: "regular-file",
      isSocket: "socket",
      isSymbolicLink: "symbolic-link",
    };
    for (const [name, type] of Object.entries(TYPES)) {
      function value(this: Typed): boolean {
        return this.#type === type;
      }
      Object.defineProperty(this.prototype, name, { value, writable: true });
    }
  }

  declare isDirectory: () => boolean;
  declare isSymbolicLink: () => boolean;
}

export class Dirent extends Typed {
  readonly name: string | Buffer;
  readonly parentPath: string;
  readonly path: string;

  constructor(name: string | Buffer, type: string, parentPath: string) {
    super(type);
    this.name = name;
    this.path = this.parentPath = parentPath;
  }
}

export class Stats extends Typed {
  readonly size: number;
  readonly nlink: number;
  declare readonly atime: Date;
  declare readonly mtime: Date;
  readonly #identify: (() => { lower: bigint; upper: bigint }) | undefined;

  constructor(stat: Stat, identify?: () => { lower: bigint; upper: bigint }) {
    super(stat.type);
    this.size = Number(stat.size);
    this.nlink = Number(stat.linkCount);
    this.#identify = identify;
    Object.assign(
      this,
      time("atime", stat.dataAccessTimestamp),
      time("mtime", stat.dataModificationTimestamp),
      time("ctime", stat.statusChangeTimestamp),
      // Node documents 1970 for a file system that does not record it.
      time("birthtime", null),
    );
  }

  /** With `dev` it tells files apart, but neither is the system's own number. */
  get ino(): number {
    return Number(BigInt.asUintN(53, this.#identity("ino").lower));
  }

  get dev(): number {
    return Number(BigInt.asUintN(53, this.#identity("dev").upper));
  }

  #identity(field: string): { lower: bigint; upper: bigint } {
    if (!this.#identify) throw unsupported(`The field ${field} of this file's stat`);
    return this.#identify();
  }
}

// WASI lacks these. As `undefined`, they would make every comparison false.
for (const name of ["blksize", "blocks", "gid", "mode", "rdev", "uid"]) {
  const get = (): never => {
    throw unsupported(`The field ${name} of stat`);
  };
  Object.defineProperty(Stats.prototype, name, { get });
}

function time(name: string, stamp: Timestamp): Record<string, unknown> {
  const milliseconds = stamp ? Number(stamp.seconds) * 1e3 + stamp.nanoseconds / 1e6 : 0;
  return { [name]: new Date(Math.round(milliseconds)), [`${name}Ms`]: milliseconds };
}

/** The mounted file or folder at `path`. Undefined if the path is the host's. */
export function mounted(syscall: string, path: PathLike): Entry | undefined {
  const entry = findMounted(textOf(path));
  if (typeof entry === "string") throw failure(entry, syscall, textOf(path));
  return entry;
}

export function typeOf(entry: Entry): string {
  return entry instanceof Map ? "directory" : "regular-file";
}

export function statOf(entry: Entry): Stat {
  const size = entry instanceof Map ? 0n : BigInt(entry().length);
  const times = { dataAccessTimestamp: null, dataModificationTimestamp: null, statusChangeTimestamp: null };
  return { type: typeOf(entry), size, linkCount: 1n, ...times };
}

export function stats(
  path: PathLike,
  symlinkFollow: boolean,
  syscall = symlinkFollow ? "stat" : "lstat",
): Stats {
  const entry = mounted(syscall, path);
  if (entry) return new Stats(statOf(entry));
  return new Stats(
    at(syscall, [path], (root, path) => root.statAt({ symlinkFollow }, path)),
    () => at(syscall, [path], (root, path) => root.metadataHashAt({ symlinkFollow }, path)),
  );
}

export interface StatOptions {
  bigint?: boolean;
  throwIfNoEntry?: boolean;
}

export function refuseBigint(options?: StatOptions): void {
  if (options?.bigint) throw unsupported("The option bigint of stat");
}

function statsWith(
  options: StatOptions | undefined,
  path: PathLike,
  symlinkFollow: boolean,
): Stats | undefined {
  refuseBigint(options);
  try {
    return stats(path, symlinkFollow);
  } catch (error) {
    if (options?.throwIfNoEntry !== false || !/^(ENOENT|ENOTDIR)$/.test(Object(error).code)) throw error;
    return undefined;
  }
}

export function stat(path: PathLike, options?: StatOptions): Stats | undefined {
  return statsWith(options, path, true);
}

export function lstat(path: PathLike, options?: StatOptions): Stats | undefined {
  return statsWith(options, path, false);
}
