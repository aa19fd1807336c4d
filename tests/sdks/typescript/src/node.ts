/** Uses Node's modules. Each case must give in a plugin what it gives in Node. */

import { Plugin } from "cubby-sdk";
import * as z from "zod";

import { type Cases, Setting } from "./node/cases.ts";
import { core } from "./node/core.ts";
import { cryptography } from "./node/crypto.ts";
import { files } from "./node/files.ts";
import { requests } from "./node/http.ts";
import { intl } from "./node/intl.ts";
import { refusals } from "./node/refusals.ts";
import { sockets } from "./node/sockets.ts";
import { web } from "./node/web.ts";

const GROUPS: Record<string, Cases> = { core, cryptography, files, intl, refusals, requests, sockets, web };

/** What each case of a group gives, or throws. */
export async function run(group: string, setting: Setting): Promise<string> {
  const outcomes: Record<string, unknown> = {};
  for (const [name, use] of Object.entries(GROUPS[group])) {
    try {
      outcomes[name] = { value: await use(setting) };
    } catch (error) {
      outcomes[name] = { thrown: String(error) };
    }
  }
  return JSON.stringify(outcomes);
}

export default new Plugin("Uses Node's modules.").tool(
  "run",
  { input: z.object({ group: z.string(), setting: Setting }) },
  ({ group, setting }) => run(group, setting),
);
