/** Read-only files that lie in the component, such as a server's own package. */

import path from "../path.js";

export type Folder = Map<string, Entry>;
export type Entry = Folder | (() => Uint8Array);

const mounts = new Map<string, Folder>();

/** Everything under `root` is then answered from `files`, whose keys are paths from there. */
export function mount(root: string, files: Record<string, () => Uint8Array>): void {
  const top: Folder = new Map();
  for (const [file, contents] of Object.entries(files)) {
    const names = file.split("/");
    let folder = top;
    for (const name of names.slice(0, -1)) {
      if (!folder.has(name)) folder.set(name, new Map());
      folder = folder.get(name) as Folder;
    }
    folder.set(names.at(-1)!, contents);
  }
  mounts.set(`${path.resolve(root)}/`, top);
}

/** The entry at `file`, or WASI's name for why there is none. Undefined if no mount covers it. */
export function findMounted(file: string): Entry | "no-entry" | "not-directory" | undefined {
  for (const [root, top] of mounts) {
    const resolved = `${path.resolve(file)}/`;
    if (!resolved.startsWith(root)) continue;
    let entry: Entry | undefined = top;
    for (const name of resolved.slice(root.length).split("/").slice(0, -1)) {
      if (!(entry instanceof Map)) return "not-directory";
      entry = entry.get(name);
      if (!entry) return "no-entry";
    }
    return entry;
  }
  return undefined;
}

export function isMounted(file: string): boolean {
  return findMounted(file) !== undefined;
}
