/** Stands for `node:fs/promises`. */

import * as files from "./files.js";

function promised<Args extends unknown[], T>(step: (...args: Args) => T): (...args: Args) => Promise<T> {
  return async (...args) => step(...args);
}

export const appendFile = promised(files.appendFileSync);
export const lstat = promised(files.lstatSync);
export const mkdir = promised(files.mkdirSync);
export const readFile = promised(files.readFileSync);
export const readdir = promised(files.readdirSync);
export const rename = promised(files.renameSync);
export const rm = promised(files.rmSync);
export const rmdir = promised(files.rmdirSync);
export const stat = promised(files.statSync);
export const unlink = promised(files.unlinkSync);
export const writeFile = promised(files.writeFileSync);

export * as default from "./fs-promises.js";
