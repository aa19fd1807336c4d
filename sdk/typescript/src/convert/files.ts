/** The files that a server may read beside its code, which go into its component. */

import { readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";

import type { Image } from "../program.js";
import type { Bundle } from "./bundle.js";
import { Refusal } from "./job.js";
import { type Server, filesOf } from "./server.js";

const MOST_BYTES = 64e6;
/** What only a developer's tools read, and machine code. */
const UNUSED = /\.(map|d\.[cm]?ts|tsbuildinfo|node|exe|dll|so|dylib)$|[\\/]package-lock\.json$/;
/** A dependency's code is in the bundle, and it has no use for its documents and sources. */
const UNUSED_BY_DEPENDENCIES = /\.([cm]?[jt]sx?|flow|md|markdown|[ch]|cc|cpp)$|[\\/]licen[cs]e[^\\/]*$/i;

export function dataFiles(server: Server, { readers, wanted }: Bundle): Image["files"] {
  const dependencies = [...readers].filter((folder) => folder !== server.folder);
  const files = new Set([
    server.entry,
    // A search for the nearest one ends here, as it does under npx.
    join(server.root, "package.json"),
    ...wanted,
    ...filesOf(server.folder).filter((file) => !UNUSED.test(file)),
    ...dependencies
      .flatMap(filesOf)
      .filter((file) => !UNUSED.test(file) && !UNUSED_BY_DEPENDENCIES.test(file)),
  ]);
  const bytes = [...files].reduce((sum, file) => sum + statSync(file).size, 0);
  if (bytes > MOST_BYTES) {
    const sizes = `${Math.round(bytes / 1e6)} MB of files, and a component holds at most ${MOST_BYTES / 1e6} MB`;
    throw new Refusal(`${server.name} has ${sizes}. Keep its data in a folder of its own, and grant that.`);
  }
  const pathOf = (file: string): string => relative(server.root, file).replaceAll(sep, "/");
  return Object.fromEntries([...files].map((file) => [pathOf(file), readFileSync(file, "base64")]));
}
