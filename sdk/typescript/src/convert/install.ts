/** The `install` step: resolve, check what was resolved, and only then download. */

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";

import { type Job, Refusal, progress } from "./job.js";
import { type Dependent, type Lock, isPackageName, pin, requireRegistry, withoutOptionalPeers } from "./lock.js";
import { npm } from "./npm.js";
import { type Manifest, filesOf, folderOf, locate, readJson, rootOf } from "./server.js";
import { type Suggestions, suggest } from "./suggest.js";

export interface Installed extends Suggestions {
  name: string;
  version: string;
  description: string;
  lock: Lock;
}

export async function install(job: Job): Promise<Installed> {
  // npm works in a project of our own, so no `.npmrc`, script or workspace of the server's counts.
  const root = rootOf(job);
  mkdirSync(root, { recursive: true });
  const wanted = job.folder ? copyFolder(job, job.folder) : request(job);
  const lock = job.lock ? pin(job.lock) : await resolve(job, wanted);
  if (job.package) settleVersion(lock, job.package);

  write(root, "package.json", job.folder ? wanted : lock.packages[""]);
  write(root, "package-lock.json", withoutOptionalPeers(lock));
  const count = Object.keys(lock.packages).length - 1;
  progress(`Installing ${count} package${count === 1 ? "" : "s"}`);
  // No package is for this processor, which leaves out the optional ones that hold machine code.
  await npm(root, "ci", "--cpu=wasm32", "--include=optional", "--include=peer", "--prefer-offline");

  const server = locate(job);
  const { version = "0.0.0", description = "" } = server.manifest;
  return { name: server.name, version, description, lock, ...suggest(server) };
}

function request({ package: name, version }: Job): Dependent {
  if (!name || !isPackageName(name)) throw new Refusal(`"${name}" is not the name of an npm package.`);
  const wanted = { dependencies: { [name]: version ?? "latest" } };
  requireRegistry("The request", wanted);
  return wanted;
}

/** Copies a local server beside its dependencies, and gives those. */
function copyFolder(job: Job, source: string): Dependent {
  const { dependencies, optionalDependencies, peerDependencies } = readJson<Manifest>(
    join(source, "package.json"),
  );
  for (const file of filesOf(source)) cpSync(file, join(folderOf(job), relative(source, file)));
  const wanted = { dependencies: { ...peerDependencies, ...dependencies }, optionalDependencies };
  requireRegistry(locate(job).name, wanted);
  return wanted;
}

async function resolve(job: Job, wanted: Dependent): Promise<Lock> {
  progress(`Resolving ${job.package ?? "the dependencies"}`);
  const root = rootOf(job);
  write(root, "package.json", wanted);
  // A folder keeps the versions that its author tested.
  const ownLock = join(folderOf(job), "package-lock.json");
  if (job.folder && existsSync(ownLock)) cpSync(ownLock, join(root, "package-lock.json"));
  await npm(root, "install", "--package-lock-only");
  return pin(readJson(join(root, "package-lock.json")));
}

/** A tag such as `latest` moves on, and npm would then find the lock out of date. */
function settleVersion({ packages }: Lock, name: string): void {
  const { name: locked, version } = packages[`node_modules/${name}`] ?? {};
  if (!version || locked !== name) throw new Refusal(`The lock is not one of ${name}. Add the server again.`);
  packages[""] = { dependencies: { [name]: version } };
}

function write(folder: string, name: string, json: object): void {
  writeFileSync(join(folder, name), JSON.stringify(json));
}
