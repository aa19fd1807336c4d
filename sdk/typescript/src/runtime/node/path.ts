/** `node:path`. A plugin's paths have the POSIX form on every system. */

import path from "path-browserify";

import { complete } from "../unsupported.js";

const win32 = complete(
  "path.win32",
  { sep: "\\", delimiter: ";", isAbsolute: (text: string) => /^([a-z]:)?[\\/]/i.test(text) },
  ["basename", "dirname", "extname", "format", "join", "normalize", "parse", "relative", "resolve"],
);

export default Object.assign(path, { toNamespacedPath: (text: string) => text, win32 }) as typeof path;
