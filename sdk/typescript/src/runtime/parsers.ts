/** Schema libraries compile a schema at its first use, which would otherwise be in every call. */

import * as zod from "zod/v4/core";

import type { Parser, Schema } from "../schema.js";

type ZodSchema = Schema & zod.$ZodType;

/** Zod compiles an object's schema before it reads a field, so this stops it short of the plugin's own code. */
const UNREADABLE = new Proxy(
  {},
  {
    get() {
      throw new Error("This is no real value.");
    },
  },
);

export function prepare(parser: Parser): void {
  const { schema, parse } = parser;
  if (!isZod(schema)) return attempt(() => parse({}));
  const compiled = compile(schema);
  if (!compiled) return warmObjects(schema);
  const INVALID = zod.INVALID;
  parser.parse = (value) => {
    const parsed = compiled(value);
    // Only the ordinary parser can say what is wrong.
    return parsed === INVALID ? parse(value) : parsed;
  };
}

/** Whether `schema` comes from the very copy of Zod that is imported here. */
function isZod(schema: Schema): schema is ZodSchema {
  return zod.version !== undefined && (schema as Partial<zod.$ZodType>)._zod?.version === zod.version;
}

/** One function for the whole schema, as behind `z.compile`, if this version of Zod can make it. */
function compile(schema: ZodSchema): ((value: unknown) => unknown) | undefined {
  try {
    const compiled = zod.compileFn(schema);
    // Otherwise it calls refinements or transforms, which a refused value would meet twice.
    return compiled.definite ? compiled : undefined;
  } catch {
    return undefined;
  }
}

function warmObjects(schema: ZodSchema): void {
  const override = ({ zodSchema }: { zodSchema: zod.$ZodType }): void => {
    if (zodSchema._zod.def.type === "object") attempt(() => zodSchema["~standard"].validate(UNREADABLE));
  };
  // Writing a schema is Zod's way to visit its parts.
  attempt(() => zod.toJSONSchema(schema, { io: "input", unrepresentable: "any", override }));
}

/** Whether `step` succeeds is of no interest. */
function attempt(step: () => unknown): void {
  new Promise((resolve) => resolve(step())).catch(() => {});
}
