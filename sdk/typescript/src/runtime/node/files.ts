/** The everyday part of `node:fs`, over `wasi:filesystem`. */

import { type Descriptor, getDirectories } from "wasi:filesystem/preopens@0.2.12";

import { payload } from "../../wit.js";
import { TextDecoder, TextEncoder, concat, toBytes } from "../encoding.js";
import { building, tooEarly } from "../snapshot.js";

type Encoding = string | { encoding?: string | null; flag?: string } | null;
type Data = string | ArrayBufferView;

const CHUNK = 1 << 20;
const FOLLOW = { symlinkFollow: true };
const CODES: Record<string, string> = {
  access: "EACCES",
  "cross-device": "EXDEV",
  exist: "EEXIST",
  "insufficient-space": "ENOSPC",
  invalid: "EINVAL",
  "is-directory": "EISDIR",
  loop: "ELOOP",
  "no-entry": "ENOENT",
  "not-directory": "ENOTDIR",
  "not-empty": "ENOTEMPTY",
  "not-permitted": "EPERM",
  quota: "EDQUOT",
  "read-only": "EROFS",
};

let root: Descriptor | undefined;

/** Runs `step` with the host's one preopen, which is `/`, and the path from there. */
function at<T>(path: string, step: (root: Descriptor, path: string) => T): T {
  if (building) throw tooEarly("A file is used");
  root ??= getDirectories()[0][0];
  try {
    return step(root, relative(path));
  } catch (error) {
    const reason = payload<string>(error);
    const code = CODES[reason] ?? "EIO";
    throw Object.assign(new Error(`${code}: ${reason.replaceAll("-", " ")}, '${path}'`), { code, path });
  }
}

function relative(path: string): string {
  return path.replace(/^\/+/, "") || ".";
}

function codeOf(step: () => unknown): string | undefined {
  try {
    step();
    return undefined;
  } catch (error) {
    if (error instanceof Error && "code" in error) return error.code as string;
    throw error;
  }
}

function kind(type: string): Record<"isFile" | "isDirectory" | "isSymbolicLink", () => boolean> {
  return {
    isFile: () => type === "regular-file",
    isDirectory: () => type === "directory",
    isSymbolicLink: () => type === "symbolic-link",
  };
}

function settings(options: Encoding | undefined): { encoding?: string | null; flag?: string } {
  const given = typeof options === "string" ? { encoding: options } : (options ?? {});
  if (given.encoding && !/^utf-?8$/i.test(given.encoding)) {
    throw new RangeError(`A plugin's files are bytes or UTF-8, not ${given.encoding}.`);
  }
  return given;
}

export function readFileSync(path: string, options?: Encoding): string | Uint8Array {
  const { encoding } = settings(options);
  const bytes = at(path, (root, path) => {
    using file = root.openAt(FOLLOW, path, {}, { read: true });
    const chunks = [];
    for (let offset = 0; ;) {
      const [chunk, ended] = file.read(BigInt(CHUNK), BigInt(offset));
      chunks.push(chunk);
      offset += chunk.length;
      if (ended) return concat(chunks);
    }
  });
  const text = (): string => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  // In Node it is a Buffer, whose text is what it holds.
  return encoding
    ? text()
    : Object.defineProperty(bytes, "toString", { value: (as?: string) => settings(as) && text() });
}

export function writeFileSync(path: string, data: Data, options?: Encoding): void {
  const { flag = "w" } = settings(options);
  const appends = flag.includes("a");
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : toBytes(data);
  at(path, (root, path) => {
    const how = { create: true, truncate: !appends, exclusive: flag.includes("x") };
    using file = root.openAt(FOLLOW, path, how, { write: true });
    const start = appends ? root.statAt(FOLLOW, path).size : 0n;
    for (let done = 0; done < bytes.length;) {
      done += Number(file.write(bytes.slice(done, done + CHUNK), start + BigInt(done)));
    }
  });
}

export function appendFileSync(path: string, data: Data, options?: Encoding): void {
  writeFileSync(path, data, { flag: "a", ...settings(options) });
}

export function readdirSync(path: string, { withFileTypes = false, recursive = false } = {}): unknown[] {
  const found = [];
  const folders = [""];
  for (const folder of folders) {
    const parentPath = folder ? `${path}/${folder.slice(0, -1)}` : path;
    for (const { name, type } of entries(parentPath)) {
      found.push(withFileTypes ? { name, parentPath, ...kind(type) } : folder + name);
      if (recursive && type === "directory") folders.push(`${folder}${name}/`);
    }
  }
  return found;
}

function entries(path: string): { name: string; type: string }[] {
  return at(path, (root, path) => {
    using folder = root.openAt(FOLLOW, path, { directory: true }, { read: true });
    using stream = folder.readDirectory();
    const entries = [];
    for (let entry; (entry = stream.readDirectoryEntry());) entries.push(entry);
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  });
}

type Stats = ReturnType<typeof kind> & { size: number; mtime: Date; mtimeMs: number };

function stats(path: string, symlinkFollow: boolean): Stats {
  const {
    type,
    size,
    dataModificationTimestamp: time,
  } = at(path, (root, path) => root.statAt({ symlinkFollow }, path));
  const mtimeMs = time ? Number(time.seconds) * 1e3 + time.nanoseconds / 1e6 : 0;
  return { ...kind(type), size: Number(size), mtimeMs, mtime: new Date(mtimeMs) };
}

export function statSync(path: string): Stats {
  return stats(path, true);
}

export function lstatSync(path: string): Stats {
  return stats(path, false);
}

export function existsSync(path: string): boolean {
  return codeOf(() => statSync(path)) === undefined;
}

export function mkdirSync(path: string, { recursive = false } = {}): void {
  if (recursive) {
    if (existsSync(path) && statSync(path).isDirectory()) return;
    const parent = path.replace(/[^/]+\/*$/, "");
    if (parent !== path && codeOf(() => statSync(parent)) === "ENOENT") mkdirSync(parent, { recursive });
  }
  at(path, (root, path) => root.createDirectoryAt(path));
}

export function renameSync(from: string, to: string): void {
  at(from, (root, from) => root.renameAt(from, root, relative(to)));
}

export function unlinkSync(path: string): void {
  at(path, (root, path) => root.unlinkFileAt(path));
}

export function rmdirSync(path: string): void {
  at(path, (root, path) => root.removeDirectoryAt(path));
}

export function rmSync(path: string, { recursive = false, force = false } = {}): void {
  if (force && codeOf(() => lstatSync(path)) === "ENOENT") return;
  if (!recursive || !lstatSync(path).isDirectory()) return unlinkSync(path);
  for (const { name } of entries(path)) rmSync(`${path}/${name}`, { recursive });
  rmdirSync(path);
}
