/** Randomness, the clock and the environment. Each is read when a call first wants it, and never from the snapshot. */

import { getEnvironment } from "wasi:cli/environment@0.2.12";
import { getRandomBytes } from "wasi:random/random@0.2.12";

import { nextTick } from "./loop.js";
import { building, noteEffect, sourceStack, tooEarly } from "./snapshot.js";

export function randomBytes(length: number): Uint8Array {
  noteEffect("secure-random", "A secure random value is drawn");
  return getRandomBytes(BigInt(length));
}

export const crypto = {
  getRandomValues<T extends ArrayBufferView>(array: T): T {
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(randomBytes(array.byteLength));
    return array;
  },

  randomUUID(): string {
    const bytes = randomBytes(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};

const engineRandom = Math.random;
let pool = new Uint32Array();
let drawn = 0;

/** The engine's generator can't be seeded again, so this one draws on the host's, in batches. */
export function random(): number {
  noteEffect("random", "Math.random is called");
  if (building) return engineRandom();
  if (drawn === pool.length) [pool, drawn] = [crypto.getRandomValues(new Uint32Array(256)), 0];
  return ((pool[drawn++] >>> 11) * 2 ** 32 + pool[drawn++]) / 2 ** 53;
}

let variables: Record<string, string> | undefined;

function environment(): Record<string, string> {
  if (!building) return (variables ??= Object.fromEntries(getEnvironment()));
  // Many packages look for a debugging switch as they load, and do well without.
  const [reader] = sourceStack(new Error()).split("\n");
  if (reader && !reader.includes("node_modules/")) throw tooEarly("process.env is read");
  return {};
}

/** A variable that the runtime itself obeys. At build time there are none. */
export function variable(name: string): string | undefined {
  return building ? undefined : process.env[name];
}

export const process = {
  // A proxy, so that a reference taken at build time sees the variables of each call.
  env: new Proxy<Record<string, string>>(
    {},
    {
      get: (_, name) => Reflect.get(environment(), name),
      set: (_, name, value) => Reflect.set(environment(), name, String(value)),
      deleteProperty: (_, name) => Reflect.deleteProperty(environment(), name),
      defineProperty: (_, name, descriptor) => Reflect.defineProperty(environment(), name, descriptor),
      has: (_, name) => name in environment(),
      ownKeys: () => Object.keys(environment()),
      getOwnPropertyDescriptor: (_, name) => Object.getOwnPropertyDescriptor(environment(), name),
    },
  ),
  argv: [],
  versions: {},
  platform: "wasi",
  cwd: (): string => "/",
  nextTick,
};
