/** `node:fs`. */

import fs from "node:fs";
import promises from "node:fs/promises";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { type Cases, failure } from "./cases.ts";

/** Runs `use` in a new folder, which is the working one. */
function inFolder(use: (folder: string) => unknown): Cases[string] {
  return async ({ folder }) => {
    const own = fs.mkdtempSync(`${folder}/case-`);
    process.chdir(own);
    try {
      return JSON.parse(JSON.stringify(await use(own)).replaceAll(own, "FOLDER"));
    } finally {
      process.chdir(folder);
      fs.rmSync(own, { recursive: true });
    }
  };
}

export const files: Cases = {
  wholeFiles: inFolder(async (folder) => {
    await promisify(fs.writeFile)("a", "c3a4", "hex");
    await promises.appendFile(pathToFileURL(`${folder}/a`), "bc", { mode: 0o666 });
    await promises.writeFile("b", ["x", Buffer.from("y")]);
    fs.copyFileSync("a", Buffer.from("c"));
    fs.truncateSync("c", 3);
    return [fs.readFileSync("a"), fs.readFileSync("b", "base64"), await promisify(fs.readFile)("c", "utf8")];
  }),

  failures: inFolder(async () => {
    fs.writeFileSync("file", "");
    const steps = [
      () => fs.readFileSync("missing"),
      () => fs.readFileSync("."),
      () => fs.statSync("file/below"),
      () => fs.readdirSync("file"),
      () => fs.mkdirSync("file"),
      () => fs.renameSync("missing", "other"),
      () => fs.accessSync("missing", fs.constants.W_OK),
      () => fs.closeSync(9999),
    ];
    const errors = await Promise.all(
      steps.map((step) =>
        Promise.resolve()
          .then(step as () => void)
          .catch((error) => [error.message, { ...error }]),
      ),
    );
    return [
      errors,
      await failure(() => fs.rmSync(".")),
      await failure(() => fs.copyFileSync("file", "file", 1)),
    ];
  }),

  descriptors: inFolder(async () => {
    const [fd, bytes] = [fs.openSync("a", "w+"), Buffer.alloc(4, "-")];
    const counts = [
      fs.writeSync(fd, "abcdef"),
      fs.writeSync(fd, Buffer.from("XYZ"), 1, 2, 0),
      fs.writeSync(fd, "g"),
    ];
    const read = await promisify(fs.read)(fd, bytes, 1, 3, 1);
    const { size } = fs.fstatSync(fd);
    await promisify(fs.close)(fd);
    return [counts, read, size, fs.readFileSync("a", "utf8")];
  }),

  handles: inFolder(async () => {
    const handle = await promises.open("a", "a+");
    await handle.writeFile("abc");
    const results = [
      await handle.write("def"),
      await handle.read(Buffer.alloc(2), 0, 2, 2),
      (await handle.stat()).size,
    ];
    await handle.close();
    return [results, handle.fd, await text((await promises.open("a")).createReadStream({ start: 4 }))];
  }),

  streams: inFolder(async () => {
    fs.writeFileSync("a", "ä".repeat(100_000));
    const copy = fs.createWriteStream("b");
    await pipeline(fs.createReadStream("a"), copy);
    const part = await text(fs.createReadStream("b", { start: 2, end: 5, encoding: "utf8" }));
    return [copy.bytesWritten, part, await failure(() => text(fs.createReadStream("missing")))];
  }),

  links: inFolder(async () => {
    fs.mkdirSync("a/b", { recursive: true });
    fs.writeFileSync("a/file", "");
    fs.symlinkSync("a/b", "link");
    fs.linkSync("a/file", "same");
    return [
      [fs.readlinkSync("link"), await promises.realpath("link/../file"), fs.realpathSync.native("link")],
      [fs.lstatSync("link").isSymbolicLink(), fs.statSync("link").isDirectory()],
      ["same", "a"].map((other) => fs.statSync(other).ino === fs.statSync("a/file").ino),
    ];
  }),

  trees: inFolder(async () => {
    fs.mkdirSync("a/b", { recursive: true, mode: 0o755 });
    fs.writeFileSync("a/b/c", "c");
    fs.utimesSync("a/b/c", 1, new Date(2500));
    await promises.cp("a", "copy", { recursive: true, preserveTimestamps: true });
    const entries = await Array.fromAsync(await promises.opendir("copy"), (entry) => [
      entry.name,
      entry.isDirectory(),
    ]);
    return [entries, fs.readdirSync(".", { recursive: true }).sort(), fs.statSync("copy/b/c").mtimeMs];
  }),
};
