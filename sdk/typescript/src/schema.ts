import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";

import { andThen } from "./request.js";

export interface JsonSchema {
  type?: string | string[];
  title?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  [keyword: string]: unknown;
}

/** A Standard Schema that can write itself as JSON Schema, as those of Zod 4 do, or a JSON Schema. */
export type Schema = (StandardSchemaV1 & StandardJSONSchemaV1) | (JsonSchema & { "~standard"?: never });

/** What comes of checking a value against `S`. */
export type Parsed<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : Record<string, unknown>;

/** What `S` accepts. */
export type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : unknown;

/** Some model APIs refuse an object that has no `properties`. */
export const NO_ARGUMENTS: Schema = { type: "object", properties: {}, additionalProperties: false };

const BACKTRACKS = /\(\?<?[=!]|\\[1-9k]/;

export function toJsonSchema(schema: Schema, side: "input" | "output"): JsonSchema {
  const standard = schema["~standard"];
  if (!standard) return schema as JsonSchema;
  if (!standard.jsonSchema) {
    throw new TypeError(
      `This ${standard.vendor} schema can't write itself as JSON Schema. Use a version or adapter with Standard JSON Schema.`,
    );
  }
  const json = { ...standard.jsonSchema[side]({ target: "draft-2020-12" }), $schema: undefined };
  // The host matches in linear time, and refuses such patterns. `parse` still enforces them.
  const backtracks = (key: string, value: unknown): boolean =>
    key === "pattern" && typeof value === "string" && BACKTRACKS.test(value);
  return JSON.parse(JSON.stringify(json, (key, value) => (backtracks(key, value) ? undefined : value)));
}

/** Checks `value`, and applies defaults and transforms. A plain JSON Schema is left to the host. */
export function parse<S extends Schema>(
  schema: S,
  value: unknown,
  refuse: (why: string) => Error,
): Parsed<S> | Promise<Parsed<S>> {
  const standard = schema["~standard"];
  if (!standard) return value as Parsed<S>;
  return andThen(standard.validate(value), (result) => {
    if (result.issues) throw refuse(result.issues.map(describe).join("; "));
    return result.value as Parsed<S>;
  });
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}
