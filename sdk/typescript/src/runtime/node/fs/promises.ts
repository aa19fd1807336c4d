/** `node:fs/promises`. */

import * as constants from "unenv/node/internal/fs/constants";

import { Buffer } from "../buffer.js";
import { mapValues, withPromise } from "../callbacks.js";
import { close, fstat, fsync, ftruncate, open, read, write } from "./descriptors.js";
import { readFile } from "./files.js";
import { operations } from "./operations.js";
import type { Mode, Options } from "./options.js";
import type { PathLike } from "./root.js";
import { ReadStream, WriteStream } from "./streams.js";

type Data = string | ArrayBufferView;

/** The promised forms also take chunks, and a handle in place of a path. */
function storing(store: typeof operations.writeFile) {
  return async (
    file: PathLike | { fd: number },
    data: Data | AsyncIterable<Data>,
    options?: Options,
  ): Promise<void> => {
    const isWhole =
      typeof data === "string" ||
      ArrayBuffer.isView(data) ||
      !(Symbol.iterator in data || Symbol.asyncIterator in data);
    const whole = isWhole
      ? data
      : Buffer.concat(await Array.fromAsync(data, (chunk) => Buffer.from(chunk as string)));
    store(numberOrPath(file), whole, options);
  };
}

function numberOrPath(file: PathLike | { fd: number }): PathLike | number {
  return Object(file).fd ?? file;
}

const [writeFile, appendFile] = [operations.writeFile, operations.appendFile].map(storing);

export async function readInto(fd: number, ...args: unknown[]): Promise<object> {
  const given = ArrayBuffer.isView(args[0]) ? args.shift() : Object(args[0]).buffer;
  const buffer = given ?? Buffer.alloc(16384);
  return { bytesRead: read(fd, buffer, ...args), buffer };
}

export async function writeFrom(fd: number, buffer: Data, ...rest: unknown[]): Promise<object> {
  return { bytesWritten: write(fd, buffer, ...rest), buffer };
}

function handleOf(fd: number): object {
  const methods = {
    ...mapValues({ datasync: fsync, readFile, stat: fstat, sync: fsync, truncate: ftruncate }, withPromise),
    ...{ appendFile, read: readInto, write: writeFrom, writeFile },
  };
  const release = async (): Promise<void> => {
    if (handle.fd >= 0) close(handle.fd);
    handle.fd = -1;
  };
  const streaming = (Stream: typeof ReadStream | typeof WriteStream) => (options?: { autoClose?: boolean }) =>
    new Stream("", { ...options, fd, autoClose: false }).once(
      "close",
      () => options?.autoClose === false || release(),
    );
  const handle = {
    fd,
    ...mapValues(
      methods,
      (method) =>
        (...args: unknown[]) =>
          Reflect.apply(method, null, [fd, ...args]),
    ),
    createReadStream: streaming(ReadStream),
    createWriteStream: streaming(WriteStream),
    close: release,
    [Symbol.asyncDispose]: release,
  };
  return handle;
}

export default {
  ...mapValues(operations, withPromise),
  appendFile,
  constants: { ...constants },
  open: async (path: PathLike, flag?: string, mode?: Mode) => handleOf(open(path, flag, mode)),
  readFile: async (file: PathLike | { fd: number }, options?: Options) =>
    readFile(numberOrPath(file), options),
  writeFile,
} as object;
