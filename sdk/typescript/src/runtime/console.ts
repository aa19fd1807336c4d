/** `console`. */

import { getStderr } from "wasi:cli/stderr@0.2.12";

import { milliseconds } from "./clock.js";
import { encodeUtf8 } from "./encoding.js";
import { building, sourceStack } from "./snapshot.js";
import { writeAll } from "./streams.js";

function log(text: string): void {
  // A handle opened by the builder would mean nothing to the host.
  if (building) return;
  using stderr = getStderr();
  writeAll(stderr, encodeUtf8(text));
}

/** Where text goes. Unless a server takes stdout for itself, both go to the call's log. */
export const output = { stdout: log, stderr: log };

const FORMATS: Record<string, (value: unknown) => string> = {
  s: show,
  o: show,
  O: show,
  j: (value) => (typeof value === "string" ? JSON.stringify(value) : show(value)),
  d: (value) => (typeof value === "symbol" ? "NaN" : String(Number(value))),
  i: (value) => String(parseInt(show(value))),
  f: (value) => String(parseFloat(show(value))),
  // A style, which a log has no use for.
  c: () => "",
};

function format(values: unknown[]): string {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(show).join(" ");
  const text = first.replace(/%([soOjdifc%])/g, (whole, letter) =>
    letter === "%" ? "%" : rest.length > 0 ? FORMATS[letter](rest.shift()) : whole,
  );
  return [text, ...rest.map(show)].join(" ");
}

function show(value: unknown): string {
  if (value instanceof Error) {
    const cause = value.cause instanceof Error ? `\ncaused by ${value.cause}` : "";
    return `${value}\n${sourceStack(value)}${cause}`;
  }
  if (typeof value !== "object") return String(value);
  try {
    return JSON.stringify(value, (_, part) =>
      part instanceof Map || part instanceof Set ? [...part] : part,
    );
  } catch {
    // It has a cycle or a BigInt, and printing must not fail a call.
    return Object.prototype.toString.call(value);
  }
}

type Print = (text: string) => void;
type Methods = Record<string, (...values: never[]) => void>;

export function consoleOf(stdout: Print, stderr: Print, formatted = format): Methods {
  const [counts, starts] = [new Map<string, number>(), new Map<string, number>()];
  let indent = "";
  const printer =
    (print: Print) =>
    (...values: unknown[]): void =>
      print(`${indent}${formatted(values)}\n`);
  const [log, error] = [printer(stdout), printer(stderr)];
  const timeLog = (label = "default", ...values: unknown[]): void =>
    log(`${label}: ${(milliseconds() - (starts.get(label) ?? NaN)).toFixed(3)}ms`, ...values);
  const group = (...values: unknown[]): void => {
    if (values.length > 0) log(...values);
    indent += "  ";
  };
  return {
    log,
    info: log,
    debug: log,
    table: log,
    error,
    warn: error,
    trace: error,
    // Its options only limit the depth and add colour.
    dir: (value: unknown) => log(value),
    assert: (holds: unknown, ...values: unknown[]) => holds || error("Assertion failed:", ...values),
    // As in Node, where the output is no terminal.
    clear() {},
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    count: (label = "default") =>
      log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void starts.set(label, milliseconds()),
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      starts.delete(label);
    },
  };
}

export const console = consoleOf(
  (text) => output.stdout(text),
  (text) => output.stderr(text),
);
