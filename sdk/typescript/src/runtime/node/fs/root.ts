/** Paths from the root folder, with failures as Node reports them. */

import { type Descriptor, getDirectories } from "wasi:filesystem/preopens@0.2.12";
import { filesystemErrorCode } from "wasi:filesystem/types@0.2.12";
import type { StreamError } from "wasi:io/streams@0.2.12";

import { payload } from "../../../wit.js";
import { decodeUtf8 } from "../../encoding.js";
import { noteEffect } from "../../snapshot.js";
import { coded } from "../errors.js";
import { isMounted } from "./overlay.js";

export type PathLike = string | Uint8Array | URL;

/** For WASI's name of a failure, Node's code, number and words. */
const FAILURES: Record<string, [string, number, string]> = {
  access: ["EACCES", 13, "permission denied"],
  "bad-descriptor": ["EBADF", 9, "bad file descriptor"],
  busy: ["EBUSY", 16, "resource busy or locked"],
  "cross-device": ["EXDEV", 18, "cross-device link not permitted"],
  exist: ["EEXIST", 17, "file already exists"],
  "file-too-large": ["EFBIG", 27, "file too large"],
  "insufficient-space": ["ENOSPC", 28, "no space left on device"],
  invalid: ["EINVAL", 22, "invalid argument"],
  "is-directory": ["EISDIR", 21, "illegal operation on a directory"],
  loop: ["ELOOP", 40, "too many symbolic links encountered"],
  "name-too-long": ["ENAMETOOLONG", 36, "name too long"],
  "no-entry": ["ENOENT", 2, "no such file or directory"],
  "not-directory": ["ENOTDIR", 20, "not a directory"],
  "not-empty": ["ENOTEMPTY", 39, "directory not empty"],
  "not-permitted": ["EPERM", 1, "operation not permitted"],
  quota: ["EDQUOT", 122, "disk quota exceeded"],
  "read-only": ["EROFS", 30, "read-only file system"],
  unsupported: ["ENOTSUP", 95, "operation not supported"],
};

export const FOLLOW = { symlinkFollow: true };

let root: Descriptor | undefined;

export function failure(reason: string, syscall: string, path?: string, dest?: string): Error {
  const [code, errno, words] = FAILURES[reason] ?? ["EIO", 5, reason.replaceAll("-", " ")];
  const places = [path, dest].flatMap((place) => (place === undefined ? [] : ` '${place}'`)).join(" ->");
  const fields = { errno: -errno, syscall, ...(path !== undefined && { path }), ...(dest && { dest }) };
  return coded(new Error(`${code}: ${words}, ${syscall}${places}`), code, fields);
}

/** Runs `step`, which calls WASI. */
export function attempt<T>(step: () => T, syscall: string, path?: string, dest?: string): T {
  try {
    return step();
  } catch (error) {
    const cause = payload<string | StreamError>(error);
    const reason = typeof cause === "string" ? cause : "val" in cause && filesystemErrorCode(cause.val);
    throw failure(reason || "io", syscall, path, dest);
  }
}

/** Runs `step` with the host's one preopen, which is `/`, and the paths from there. */
export function at<T>(
  syscall: string,
  paths: PathLike[],
  step: (root: Descriptor, ...paths: string[]) => T,
): T {
  const texts = paths.map(textOf);
  if (texts.includes("")) throw failure("no-entry", syscall, ...texts);
  // Whatever can be done with a mounted file has been done before this.
  if (texts.some(isMounted)) throw failure("read-only", syscall, ...texts);
  noteEffect("files", "A file is used", absolute(texts[0]));
  const base = (root ??= getDirectories()[0][0]);
  const relative = texts.map((text) => absolute(text).replace(/^\/+/, "") || ".");
  return attempt(() => step(base, ...relative), syscall, ...texts);
}

/** It leaves `..` in place, since what that means depends on links. */
export function absolute(path: string): string {
  return path.startsWith("/") ? path : `${process.cwd()}/${path}`;
}

export function textOf(path: PathLike): string {
  if (typeof path === "string") return path.toWellFormed();
  if (path instanceof Uint8Array) return decodeUtf8(path);
  if (path?.protocol === "file:" && !path.host && !/%2f/i.test(path.pathname))
    return decodeURIComponent(path.pathname);
  throw coded(new TypeError("A path has to be a string, a Buffer or a file URL."), "ERR_INVALID_ARG_TYPE");
}

/** The code with which `step` fails, if the file system is the cause. */
export function codeOf(step: () => unknown): string | undefined {
  try {
    step();
    return undefined;
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return (error as NodeJS.ErrnoException).code;
    throw error;
  }
}
