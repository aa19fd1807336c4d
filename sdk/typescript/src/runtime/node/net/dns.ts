/** `node:dns`. WASI can look up a name's addresses, and no other record. */

import { complete } from "../../unsupported.js";
import { PROMISIFIED } from "../callbacks.js";
import { addressText } from "./addresses.js";
import { failure, lookUp } from "./lookup.js";

type Options = { family?: number | string; all?: boolean };
type Found = { address: string; family: number };

let order = "verbatim";

async function lookup(hostname: string, options?: number | Options): Promise<Found | Found[]> {
  const { family, all }: Options = typeof options === "number" ? { family: options } : (options ?? {});
  const wanted = Number(String(family).at(-1));
  const found = (await lookUp(hostname))
    .map(({ tag, val }) => ({ address: addressText(val), family: tag === "ipv4" ? 4 : 6 }))
    .filter(({ family }) => !wanted || family === wanted);
  if (found.length === 0) throw failure("name-unresolvable", "getaddrinfo", hostname, { hostname });
  if (order !== "verbatim") found.sort((a, b) => (a.family - b.family) * (order === "ipv4first" ? 1 : -1));
  return all ? found : found[0];
}

function lookupWithCallback(hostname: string, ...rest: unknown[]): void {
  const callback = rest.pop() as (...results: unknown[]) => void;
  lookup(hostname, rest[0] as Options).then(
    (found) =>
      process.nextTick(callback, null, ...(Array.isArray(found) ? [found] : [found.address, found.family])),
    (error) => process.nextTick(callback, error),
  );
}

const ordering = {
  getDefaultResultOrder: () => order,
  setDefaultResultOrder: (next: string) => void (order = next),
};

export const promises = complete("dns.promises", { ...ordering, lookup }, [
  "Resolver",
  ...["", "4", "6", "Cname", "Mx", "Ns", "Srv", "Txt"].map((record) => `resolve${record}`),
]);

export default {
  ...ordering,
  ADDRCONFIG: 32,
  ALL: 16,
  V4MAPPED: 8,
  lookup: Object.assign(lookupWithCallback, { [PROMISIFIED]: lookup }),
  promises,
} as object;
