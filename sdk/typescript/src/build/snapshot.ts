/** Runs a bundle's top-level code in QuickJS, and makes a component of the engine as it then stands. */

import { join } from "node:path";

import { componentize } from "componentize-qjs";

import { translate } from "../stack.js";
import type { Bundle } from "./bundle.js";
import { DIST } from "./imports.js";

export async function snapshot({ script, sourceLines }: Bundle): Promise<Buffer> {
  try {
    const { component } = await componentize({
      witPath: join(DIST, "wit"),
      world: "guest",
      jsSource: script,
      sync: true,
    });
    return component;
  } catch (error) {
    throw new Error(
      `The plugin failed as it was set up.\n${translate((error as Error).message, sourceLines)}`,
      { cause: error },
    );
  }
}
