/** Schema libraries compile a schema at its first use, which would otherwise be in every call. */

import type { StandardSchemaV1 } from "@standard-schema/spec";

import type { Schema } from "../schema.js";

/** Zod compiles an object's schema before it reads a field, so this stops it short of the plugin's own code. */
const UNREADABLE = new Proxy(
  {},
  {
    get() {
      throw new Error("This is no real value.");
    },
  },
);

export function prepare(schema: Schema): void {
  const standard = schema["~standard"];
  if (!standard) return;
  if (standard.vendor !== "zod") return attempt(() => standard.validate({}));
  // Writing a JSON Schema is Zod's public way to visit a schema's parts.
  const libraryOptions = { unrepresentable: "any", override: prepareObject };
  attempt(() => standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions }));
}

function prepareObject({ zodSchema }: { zodSchema: StandardSchemaV1 & { type: string } }): void {
  if (zodSchema.type === "object") attempt(() => zodSchema["~standard"].validate(UNREADABLE));
}

/** Whether `step` succeeds is of no interest. */
function attempt(step: () => unknown): void {
  new Promise((resolve) => resolve(step())).catch(() => {});
}
