import { close } from "./arguments.js";
import {
  Content,
  type Label,
  Output,
  type OutputParts,
  lowerContent,
  lowerExtra,
  lowerLabel,
} from "./content.js";
import { Failed, Invalid } from "./errors.js";
import { andThen } from "./request.js";
import {
  type Accepted,
  type JsonSchema,
  NO_ARGUMENTS,
  type Parsed,
  type Schema,
  parse,
  toJsonSchema,
} from "./schema.js";
import type * as wit from "./wit.js";

export interface ToolOptions<In = Schema, Out = Schema> extends Label {
  /** `overwrites` by default. A tool that `reads` is held to it: its files and state are read-only. */
  effect?: wit.Tool["effect"];
  task?: wit.Tool["task"];
  /** The schema of the arguments, an object. */
  input?: In;
  /** The schema of the structured result. */
  output?: Out;
}

type Result<Out> = Out extends Schema ? Accepted<Out> | Output<Accepted<Out>> : unknown;
export type ToolHandler<In, Out> = (args: Parsed<In>) => Result<Out> | Promise<Result<Out>>;

export class Tool {
  readonly listed: wit.Tool;
  readonly input: Schema;
  readonly output: Schema | undefined;
  /** Before 2026-07-28, structured output has to be an object. Any other value lies under `result`. */
  readonly #wraps: boolean;
  readonly #handler: (args: never) => unknown;

  constructor(
    name: string,
    options: ToolOptions<Schema, Schema | undefined>,
    handler: (args: never) => unknown,
  ) {
    const { input = NO_ARGUMENTS, output, effect = "overwrites", task = "never" } = options;
    const inputSchema = toJsonSchema(input, "input");
    if (inputSchema.type !== "object") {
      throw new TypeError(
        `The input of the tool ${name} has to be the schema of an object, such as z.object({ … }).`,
      );
    }
    const outputSchema = output && toJsonSchema(output, "output");
    this.#wraps = outputSchema !== undefined && outputSchema.type !== "object";
    this.input = input;
    this.output = output;
    this.#handler = handler;
    this.listed = {
      label: lowerLabel(name, options),
      effect,
      task,
      inputSchema: JSON.stringify(input["~standard"] ? close(inputSchema) : inputSchema),
      outputSchema: outputSchema && JSON.stringify(this.#wraps ? underResult(outputSchema) : outputSchema),
    };
  }

  call(json: string): wit.Output | Promise<wit.Output> {
    const args = parse(this.input, JSON.parse(json), invalidArguments);
    const result = andThen(args, (args) => this.#handler(args as never));
    return andThen(result, (result) => this.#lower(result));
  }

  #lower(result: unknown): wit.Output | Promise<wit.Output> {
    if (!this.output) {
      if (typeof result === "string" || result instanceof Content) return lower({ content: [result] });
      // A model takes an empty result for a failure.
      if (result === undefined) return lower({ content: ["Done."] });
      if (Array.isArray(result) && result.some((item) => item instanceof Content))
        return lower({ content: result });
    }
    if (result instanceof Output) {
      const { parts } = result;
      if (parts.structured === undefined) return lower(parts);
      return andThen(this.#check(parts.structured), (value) => lower(parts, this.#toObject(toJson(value))));
    }
    return andThen(this.#check(result), (value) => {
      const json = toJson(value);
      return lower({ content: [json] }, this.#toObject(json));
    });
  }

  #check(value: unknown): unknown {
    return this.output ? parse(this.output, value, invalidResult) : value;
  }

  #toObject(json: string): string {
    return this.#wraps || !json.startsWith("{") ? `{"result":${json}}` : json;
  }
}

function toJson(value: unknown): string {
  return JSON.stringify(value) ?? "null";
}

function lower({ content, isError = false, extra }: OutputParts<unknown>, structured?: string): wit.Output {
  return { content: content.map(lowerContent), structured, isError, extra: lowerExtra(extra) };
}

function underResult(schema: JsonSchema): JsonSchema {
  const moved = (key: string, value: unknown): unknown =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#(?=\/|$)/, "#/properties/result") : value;
  return {
    type: "object",
    properties: { result: JSON.parse(JSON.stringify(schema, moved)) },
    required: ["result"],
  };
}

export function invalidArguments(why: string): Error {
  return new Invalid(`The arguments are not valid: ${why}`);
}

function invalidResult(why: string): Error {
  return new Failed(`The tool's result does not fit its output schema: ${why}`);
}
