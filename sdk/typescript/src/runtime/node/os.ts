/** `node:os`. It describes the sandbox, since a plugin is told nothing of the machine. */

import os from "unenv/node/os";

import { milliseconds } from "../clock.js";
import process from "./process.js";

/** Where `HOME` is not granted, no file in it could be used either. This is the usual name for such a home. */
const homedir = (): string => process.env.HOME ?? process.env.USERPROFILE ?? "/nonexistent";

export default {
  EOL: "\n",
  arch: () => "wasm32",
  availableParallelism: () => 1,
  constants: os.constants,
  // Node too gives none where it can't tell.
  cpus: () => [],
  devNull: "/dev/null",
  endianness: () => "LE",
  // A guest is not told its limit, and Node too gives 0 where it can't tell.
  freemem: () => 0,
  totalmem: () => 0,
  homedir,
  hostname: () => "localhost",
  // As Node gives it on Windows, which has none either.
  loadavg: () => [0, 0, 0],
  machine: () => "wasm32",
  networkInterfaces: () => ({}),
  platform: () => process.platform,
  release: () => "0.2.0",
  tmpdir: () =>
    (process.env.TMPDIR ?? process.env.TMP ?? process.env.TEMP ?? "/tmp").replace(/(?<=.)\/$/, ""),
  type: () => "WASI",
  uptime: () => milliseconds() / 1000,
  userInfo: () => ({
    uid: -1,
    gid: -1,
    username: process.env.USER ?? "plugin",
    homedir: homedir(),
    shell: null,
  }),
  version: () => "WASI 0.2",
} as object;
