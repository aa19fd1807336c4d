/** `node:fs`, over `wasi:filesystem`. */

import promises from "node:fs/promises";

import { PROMISIFIED, mapValues, withCallback } from "../callbacks.js";
import { close, fstat, fsync, ftruncate, open, read, write } from "./descriptors.js";
import { exists } from "./folders.js";
import { operations } from "./operations.js";
import { readInto, writeFrom } from "./promises.js";
import type { PathLike } from "./root.js";
import { Dirent, Stats } from "./stats.js";
import { ReadStream, WriteStream } from "./streams.js";

const all = { ...operations, close, fdatasync: fsync, fstat, fsync, ftruncate, open, read, write };
const withCallbacks = mapValues(all, withCallback);

/** `read` and `write` call back with a count and the buffer. */
function transferring(transfer: (...args: never[]) => Promise<object>): object {
  const start = (...args: unknown[]): void => {
    const callback = args.pop() as (...results: unknown[]) => void;
    transfer(...(args as never[])).then(
      (results) => setImmediate(callback, null, ...Object.values(results)),
      (error) => setImmediate(callback, error),
    );
  };
  return Object.assign(start, { [PROMISIFIED]: transfer });
}

Object.assign(all.realpath, { native: all.realpath });
Object.assign(withCallbacks.realpath, { native: withCallbacks.realpath });

export default {
  ...Object.fromEntries(Object.entries(all).map(([name, operation]) => [`${name}Sync`, operation])),
  ...withCallbacks,
  Dirent,
  ReadStream,
  Stats,
  WriteStream,
  close: (fd: number, callback = () => {}) => withCallbacks.close(fd, callback),
  constants: promises.constants,
  createReadStream: (...args: ConstructorParameters<typeof ReadStream>) => new ReadStream(...args),
  createWriteStream: (...args: ConstructorParameters<typeof WriteStream>) => new WriteStream(...args),
  exists: Object.assign(
    (path: PathLike, callback: (found: boolean) => void) => void setImmediate(callback, exists(path)),
    {
      [PROMISIFIED]: async (path: PathLike) => exists(path),
    },
  ),
  existsSync: exists,
  promises,
  read: transferring(readInto),
  write: transferring(writeFrom),
} as object;
