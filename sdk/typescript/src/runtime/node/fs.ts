/** Stands for `node:fs`. */

export * from "./files.js";
export * as promises from "./fs-promises.js";
export * as default from "./fs.js";
