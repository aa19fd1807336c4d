/** The options of `node:fs`. */

import { unsupported } from "../../unsupported.js";
import { throwIfAborted } from "../errors.js";

export type Mode = number | string;

export interface Settings {
  encoding?: string | null;
  flag?: string | number;
  flush?: boolean;
  mode?: Mode;
  recursive?: boolean;
  signal?: AbortSignal;
  withFileTypes?: boolean;
}
export type Options<T = Settings> = string | T | null;

export function settings<T extends Settings>(options: Options<T> | undefined): Partial<T> {
  const given = typeof options === "string" ? ({ encoding: options } as T) : options;
  throwIfAborted(given?.signal);
  return given ?? {};
}

/** WASI has no permissions. A mode passes if it asks for what a new file or folder gets anyway. */
export function checkMode(caller: string, mode: Mode | undefined, usual: 0o644 | 0o755): void {
  const bits = typeof mode === "string" ? parseInt(mode, 8) : (mode ?? usual);
  if ((bits & 0o755) !== usual)
    throw unsupported(`The option mode of ${caller}`, "WASI has no file permissions.");
}
