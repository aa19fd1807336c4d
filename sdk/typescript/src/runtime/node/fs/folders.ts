/** What is done with folders and trees. */

import { randomBytes } from "../../system.js";
import { only } from "../../unsupported.js";
import { asBuffer } from "../buffer.js";
import { coded } from "../errors.js";
import path from "../path.js";
import { copyFile, named, readlink, symlink, unlink, utimes } from "./files.js";
import { type Mode, type Options, type Settings, checkMode, settings } from "./options.js";
import { FOLLOW, type PathLike, at, codeOf, failure, textOf } from "./root.js";
import { Dirent, mounted, stats, typeOf } from "./stats.js";

function entries(folder: string): { name: string; type: string }[] {
  const entry = mounted("scandir", folder);
  if (typeof entry === "function") throw failure("not-directory", "scandir", folder);
  const found = entry
    ? Array.from(entry, ([name, child]) => ({ name, type: typeOf(child) }))
    : at("scandir", [folder], (root, path) => {
        using opened = root.openAt(FOLLOW, path, { directory: true }, { read: true });
        using stream = opened.readDirectory();
        const found = [];
        for (let entry; (entry = stream.readDirectoryEntry());) found.push(entry);
        return found;
      });
  return found.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function readdir(top: PathLike, options?: Options): (string | Buffer | Dirent)[] {
  const { withFileTypes, recursive } = settings(options);
  const found = [];
  const folders = [""];
  for (const folder of folders) {
    const parent = folder ? path.join(textOf(top), folder.slice(0, -1)) : textOf(top);
    for (const { name, type } of entries(parent)) {
      found.push(
        withFileTypes ? new Dirent(named(name, options), type, parent) : named(folder + name, options),
      );
      if (recursive && type === "directory") folders.push(`${folder}${name}/`);
    }
  }
  return found;
}

/** A `Dir`, which has read all its entries by the time that it is opened. */
export function opendir(folder: PathLike, options?: Settings): object {
  const left = readdir(folder, { ...options, withFileTypes: true });
  const readSync = (): unknown => left.shift() ?? null;
  const closeSync = (): void => void left.splice(0);
  const later = (step: () => unknown) => (callback?: (error: null, value: unknown) => void) =>
    callback ? void setImmediate(callback, null, step()) : Promise.resolve(step());
  return {
    path: textOf(folder),
    readSync,
    closeSync,
    read: later(readSync),
    close: later(closeSync),
    async *[Symbol.asyncIterator]() {
      yield* left.splice(0);
    },
  };
}

export function exists(file: PathLike): boolean {
  const isPath = typeof file === "string" || file instanceof Uint8Array || file instanceof URL;
  return isPath && codeOf(() => stats(file, true)) === undefined;
}

/** With `recursive`, it gives the first folder that it made. */
export function mkdir(folder: PathLike, options?: Mode | Settings | null): string | undefined {
  const { mode, recursive }: Settings = typeof options === "object" ? (options ?? {}) : { mode: options };
  const text = textOf(folder);
  const isFolder = (): boolean => exists(text) && stats(text, true).isDirectory();
  if (recursive && isFolder()) return undefined;
  checkMode("mkdir", mode, 0o755);
  const create = (): void => at("mkdir", [text], (root, path) => root.createDirectoryAt(path));
  if (!recursive) return void create();
  const parent = text.replace(/\/*[^/]+\/*$/, "");
  const first = parent && codeOf(() => stats(parent, true)) === "ENOENT" ? mkdir(parent, options) : undefined;
  try {
    create();
  } catch (error) {
    // A parallel call may have made it.
    if (!isFolder()) throw error;
  }
  return first ?? text;
}

export function mkdtemp(prefix: PathLike, options?: Options): string | Buffer {
  const folder = textOf(prefix) + asBuffer(randomBytes(3)).toString("hex");
  mkdir(folder);
  return named(folder, options);
}

export function rmdir(folder: PathLike, options?: Settings): void {
  if (options?.recursive)
    for (const { name } of entries(textOf(folder))) rm(`${textOf(folder)}/${name}`, options);
  at("rmdir", [folder], (root, path) => root.removeDirectoryAt(path));
}

/** Node's retries are left out: without them, a failure is still thrown. */
export function rm(file: PathLike, { recursive, force }: Settings & { force?: boolean } = {}): void {
  if (force && codeOf(() => stats(file, false)) === "ENOENT") return;
  if (!stats(file, false).isDirectory()) return unlink(file);
  if (!recursive) throw coded(failure("is-directory", "rm", textOf(file)), "ERR_FS_EISDIR");
  rmdir(file, { recursive });
}

type CopyOptions = Partial<
  Record<"recursive" | "force" | "errorOnExist" | "dereference" | "preserveTimestamps", boolean>
>;

export function cp(source: PathLike, target: PathLike, options: CopyOptions = {}): void {
  only("cp", options, ["recursive", "force", "errorOnExist", "dereference", "preserveTimestamps"]);
  const { recursive, force = true, errorOnExist, dereference = false, preserveTimestamps } = options;
  const [from, to] = [source, target].map((file) => path.resolve(textOf(file)));
  if (`${to}/`.startsWith(`${from}/`)) throw coded(failure("invalid", "cp", from, to), "ERR_FS_CP_EINVAL");
  const found = stats(from, dereference);
  if (found.isDirectory() && !recursive) throw coded(failure("is-directory", "cp", from), "ERR_FS_EISDIR");
  mkdir(found.isDirectory() ? to : path.dirname(to), { recursive: true });
  if (found.isDirectory()) {
    for (const { name } of entries(from)) cp(`${from}/${name}`, `${to}/${name}`, options);
  } else if (!force && exists(to)) {
    if (errorOnExist) throw coded(failure("exist", "cp", to), "ERR_FS_CP_EEXIST");
  } else if (found.isSymbolicLink()) {
    rm(to, { force: true });
    symlink(path.resolve(path.dirname(from), readlink(from) as string), to);
  } else {
    copyFile(from, to);
    if (preserveTimestamps) utimes(to, found.atime, found.mtime);
  }
}
