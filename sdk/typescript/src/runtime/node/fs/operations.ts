/** The operations that Node offers in three forms: at once, with a callback and with a promise. */

import { access, appendFile, copyFile, link, readFile, readlink, realpath } from "./files.js";
import { rename, symlink, truncate, unlink, utimes, writeFile } from "./files.js";
import { cp, mkdir, mkdtemp, opendir, readdir, rm, rmdir } from "./folders.js";
import { lstat, stat } from "./stats.js";

export const operations = {
  ...{ access, appendFile, copyFile, link, readFile, readlink, realpath },
  ...{ rename, symlink, truncate, unlink, utimes, writeFile },
  ...{ cp, mkdir, mkdtemp, opendir, readdir, rm, rmdir },
  ...{ lstat, stat },
};
