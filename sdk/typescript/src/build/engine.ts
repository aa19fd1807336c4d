/**
 * Runs a script's top-level code in QuickJS, and makes a component of the engine as it then stands.
 * The script runs as WebAssembly, with no variables, no folders and no right to any address.
 */

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

import { DIST } from "./imports.js";

const ENGINE = join(DIST, "../bin/engine.js");

export class TimedOut extends Error {}

export interface EngineOptions {
  /** The folder that holds the world. */
  wit: string;
  world: string;
  seconds?: number;
}

export async function componentize(
  script: string,
  { wit, world, seconds = 60 }: EngineOptions,
): Promise<Buffer> {
  const running = promisify(execFile)(process.execPath, [ENGINE, wit, world], {
    encoding: "buffer",
    maxBuffer: Infinity,
    timeout: seconds * 1000,
    killSignal: "SIGKILL",
  });
  // If the engine ends before it has read the script, its own error says why.
  running.child.stdin?.on("error", () => {}).end(script);
  try {
    return (await running).stdout;
  } catch (cause) {
    const { killed, stderr, message } = cause as Error & { killed: boolean; stderr?: Buffer };
    if (killed) throw new TimedOut(`Its start-up was stopped after ${seconds} seconds.`);
    throw new Error(stderr?.toString().trimEnd() || message, { cause });
  }
}
