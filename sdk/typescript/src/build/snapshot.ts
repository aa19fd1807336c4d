/** Makes the component of a plugin's bundle. */

import { join } from "node:path";

import { translate } from "../stack.js";
import type { Bundle } from "./bundle.js";
import { componentize } from "./engine.js";
import { DIST } from "./imports.js";

export async function snapshot({ script, sourceLines }: Bundle): Promise<Buffer> {
  try {
    return await componentize(script, {
      wit: join(DIST, "wit"),
      world: script.includes('"wasi:sockets/') ? "guest-with-sockets" : "guest",
    });
  } catch (error) {
    throw new Error(
      `The plugin failed as it was set up.\n${translate((error as Error).message, sourceLines)}`,
      { cause: error },
    );
  }
}
