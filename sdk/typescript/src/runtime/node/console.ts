/** `node:console`. */

import { format } from "node:util";

import { console, consoleOf } from "../console.js";

type Sink = { write(text: string): unknown };

function Console(first: Sink | { stdout: Sink; stderr?: Sink }, second?: Sink): object {
  const { stdout, stderr = stdout } = "write" in first ? { stdout: first, stderr: second } : first;
  return consoleOf(
    (text) => stdout.write(text),
    (text) => stderr.write(text),
    (values) => format(...values),
  );
}

export default Object.assign(console, { Console });
