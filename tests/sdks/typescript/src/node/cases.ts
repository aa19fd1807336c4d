import * as z from "zod";

export const Setting = z.object({
  folder: z.string(),
  /** The origin of an HTTP server. */
  server: z.string(),
  /** The port of a server that echoes in capitals, and turns to TLS if the first byte is a `!`. */
  echo: z.number(),
  /** The port of the same, with TLS from the start. */
  secureEcho: z.number(),
  /** A port at which nothing listens. */
  closed: z.number(),
  /** Private keys as PEM, by kind, and a certificate. */
  keys: z.record(z.string(), z.string()),
  /** What `node:crypto` in Node made of the message "signed" with each key, as hex. */
  signatures: z.record(z.string(), z.string()),
});
export type Setting = z.infer<typeof Setting>;

export type Cases = Record<string, (setting: Setting) => unknown>;

/** The code with which `step` fails, or else the error's name. */
export async function failure(step: () => unknown): Promise<string> {
  try {
    await step();
    return "none";
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    return typeof code === "string" ? code : name;
  }
}

/** The same numbers below `limit` every time. */
export function sequence(): (limit: number) => number {
  let seed = 1;
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}
