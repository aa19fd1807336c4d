/** What cubby asks of the converter, and how the converter answers: in lines of JSON on stdout. */

export interface Job {
  package?: string | null;
  version?: string | null;
  folder?: string | null;
  /** Which of several executables to convert. */
  bin?: string | null;
  /** The lock of an earlier install, to install exactly that. */
  lock?: unknown;
  /** A folder that lasts from `install` to `build`. */
  work: string;
  args?: string[];
  /** A variable whose value is known only at run time is `null`. */
  env?: Record<string, string | null>;
  out?: string;
  /** The seconds that the server's start-up may take. */
  timeout?: number;
}

/** Why the package can't be converted, and what to do next. The person reads it as it is. */
export class Refusal extends Error {}

export function report(line: object): void {
  console.log(JSON.stringify(line));
}

export function progress(text: string): void {
  report({ progress: text });
}
