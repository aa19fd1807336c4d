/** The lock: npm's own, less whatever names a registry or lets a package choose where others come from. */

import { Refusal } from "./job.js";
import { REGISTRY_ONLY } from "./npm.js";

export type Ranges = Record<string, string>;

export interface Dependent {
  dependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
}

export interface Locked extends Dependent {
  name?: string;
  version?: string;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
  integrity?: string;
  /** It came inside the archive of another package, whose hash covers it. */
  inBundle?: boolean;
}

export interface Lock {
  lockfileVersion: 3;
  /** By their folders. The one at `""` says what was asked for. */
  packages: Record<string, Locked>;
}

const KINDS = ["dependencies", "optionalDependencies", "peerDependencies"] as const;
const KEPT = [
  ...KINDS,
  ...["name", "version", "integrity", "inBundle", "bundleDependencies", "peerDependenciesMeta"],
  ...["optional", "peer", "os", "cpu", "libc"],
];

const NAME = String.raw`(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*`;
/** A version, a range or a tag, perhaps of a package by another name. The rest are URLs and paths. */
const RANGE = new RegExp(String.raw`^(?:npm:${NAME}(?:@|$))?(?!\.|.*\.(?:tgz|tar|tar\.gz)$)[^:/\\]*$`, "i");
const FOLDER = new RegExp(`^(?:node_modules/${NAME}/)*node_modules/(${NAME})$`);
const VERSION = /^\d+\.\d+\.\d+[\w.+-]*$/;

export function isPackageName(name: string): boolean {
  return new RegExp(`^${NAME}$`).test(name);
}

export function requireRegistry(who: string, dependent: Dependent): void {
  for (const [name, range] of KINDS.flatMap((kind) => Object.entries(dependent[kind] ?? {}))) {
    if (!RANGE.test(range)) throw new Refusal(`${who} takes ${name} from ${range}. ${REGISTRY_ONLY}`);
  }
}

/** Checks a lock, whether npm has just written it or cubby has kept it, and gives the part to keep. */
export function pin(lock: unknown): Lock {
  const given = (lock as Partial<Lock> | null)?.packages;
  if (!given) throw new Refusal("The lock is not one of an npm package. Add the server again.");
  const { "": root = {}, ...installed } = given;
  requireRegistry("The server", root);
  for (const [folder, entry] of Object.entries(installed)) requireRegistry(nameOf(folder, entry), entry);

  const { dependencies, optionalDependencies } = root;
  const packages: Lock["packages"] = { "": { dependencies, optionalDependencies } };
  for (const [folder, entry] of Object.entries(installed)) {
    const name = nameOf(folder, entry);
    const isPinned = VERSION.test(entry.version ?? "") && (entry.integrity || entry.inBundle);
    if (!isPinned || !FOLDER.test(folder) || !isPackageName(name))
      throw new Refusal(`${name} has no version and hash from the registry. ${REGISTRY_ONLY}`);
    const kept = Object.entries(entry).filter(([field]) => KEPT.includes(field));
    packages[folder] = { name, ...Object.fromEntries(kept) };
  }
  return { lockfileVersion: 3, packages };
}

/** `npm install` accepts an optional peer in another version, and `npm ci` then refuses its lock. */
export function withoutOptionalPeers(lock: Lock): Lock {
  const packages = Object.entries(lock.packages).map(([folder, entry]) => {
    const peers = Object.entries(entry.peerDependencies ?? {});
    const required = peers.filter(([name]) => !entry.peerDependenciesMeta?.[name]?.optional);
    return [folder, { ...entry, peerDependencies: Object.fromEntries(required) }];
  });
  return { ...lock, packages: Object.fromEntries(packages) };
}

function nameOf(folder: string, entry: Locked): string {
  return entry.name ?? FOLDER.exec(folder)?.[1] ?? folder;
}
