/** An installed server: where it lies, and which of its files starts it. */

import { existsSync, readFileSync, readdirSync, realpathSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve, sep } from "node:path";

import { type Job, Refusal } from "./job.js";
import type { Dependent } from "./lock.js";

export interface Manifest extends Dependent {
  name?: string;
  version?: string;
  description?: string;
  main?: string;
  bin?: string | Record<string, string>;
  overrides?: object;
  scripts?: Record<string, string>;
}

export interface Server {
  name: string;
  manifest: Manifest;
  /** The folder of the whole install. Nothing outside it may get into the component. */
  root: string;
  /** The folder of the server's own package. */
  folder: string;
  entry: string;
}

export function rootOf(job: Job): string {
  return join(realpathSync(job.work), "install");
}

export function folderOf(job: Job): string {
  return job.package ? join(rootOf(job), "node_modules", job.package) : join(rootOf(job), "server");
}

export function locate(job: Job): Server {
  const folder = folderOf(job);
  const manifest = readJson<Manifest>(join(folder, "package.json"));
  const name = manifest.name ?? basename(job.folder ?? folder);
  const script = executable(name, manifest, job);
  const entry = resolve(folder, script);
  if (!contains(folder, entry))
    throw new Refusal(`The executable of ${name}, ${script}, is outside the package.`);
  if (!existsSync(entry)) {
    const advice = job.folder
      ? `It has not been built, and cubby runs none of its scripts. Build it in ${job.folder}, then add it again.`
      : "The package is incomplete, or makes that file in an install script, which cubby does not run.";
    throw new Refusal(`${name} has no file ${script}. ${advice}`);
  }
  const start = readFileSync(entry).toString("latin1", 0, 200);
  if (/^#!(?!.*\b(node|tsx|bun)\b)|\0/.test(start))
    throw new Refusal(`The executable of ${name}, ${script}, is not JavaScript. Run it outside cubby.`);
  return { name, manifest, root: rootOf(job), folder, entry };
}

/** The script that `npx` would run, unless the job names another. */
export function executable(name: string, { bin, main }: Manifest, job: Pick<Job, "bin" | "folder">): string {
  const bins = typeof bin === "string" ? { [basename(name)]: bin } : (bin ?? {});
  const scripts = [...new Set(Object.values(bins))];
  if (scripts.length === 0) {
    if (job.folder) return main ?? "index.js";
    throw new Refusal(`${name} has no executable, so it is a library and not a server. Check the name.`);
  }
  const script = job.bin ? bins[job.bin] : scripts.length === 1 ? scripts[0] : bins[basename(name)];
  if (typeof script === "string") return script;
  const problem = job.bin ? `no executable ${job.bin}` : "several executables";
  throw new Refusal(`${name} has ${problem}. Choose one with --bin: ${Object.keys(bins).join(", ")}.`);
}

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The folder of the package that holds `file`. */
export function packageOf({ root, folder }: Server, file: string): string {
  const installed = /^(.*[\\/])?node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(relative(root, file));
  return installed ? join(root, installed[0]) : folder;
}

/** Whether a module, by the bundler's name for it, is a file of the server's own package. */
export function isOwn(server: Server, module: string): boolean {
  const file = join(server.root, module);
  return contains(server.folder, file) && packageOf(server, file) === server.folder;
}

/** A package's own files. Links could lead anywhere, and hidden files are where keys are kept. */
export function filesOf(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesOf(path) : entry.isFile() ? [path] : [];
  });
}

export function readJson<T>(file: string): T {
  try {
    // TextDecoder drops a byte order mark, as npm does.
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new Refusal(`${file} can't be read: ${(error as Error).message}`);
  }
}
