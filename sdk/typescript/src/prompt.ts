import { checkNames, close } from "./arguments.js";
import type { Completer, Completers } from "./completion.js";
import { Content, type Extra, type Label, lowerContent, lowerExtra, lowerLabel } from "./content.js";
import { type JsonSchema, NO_ARGUMENTS, type Parsed, type Schema, parse, toJsonSchema } from "./schema.js";
import { invalidArguments } from "./tool.js";
import type * as wit from "./wit.js";

export interface PromptOptions<In = Schema> extends Label {
  /** The schema of the arguments: an object, whose values arrive as text. */
  input?: In;
  complete?: { [Name in keyof Parsed<In>]?: Completer };
}

/** Text or content alone is the user's. */
export type Message = string | Content | { role: "user" | "assistant"; content: string | Content };
export type Conversation = Message | Message[] | { messages: Message[]; extra?: Extra };
export type PromptHandler<Args> = (args: Args) => Conversation | Promise<Conversation>;

export class Prompt {
  readonly listed: wit.Prompt;
  readonly completers: Completers;
  readonly input: Schema;
  readonly #schema: JsonSchema;
  readonly #handler: PromptHandler<never>;

  constructor(name: string, options: PromptOptions, handler: PromptHandler<never>) {
    this.input = options.input ?? NO_ARGUMENTS;
    this.#handler = handler;
    this.completers = options.complete ?? {};
    const schema = toJsonSchema(this.input, "input");
    this.#schema = this.input["~standard"] ? close(schema) : schema;
    const { properties = {}, required = [] } = schema;
    this.listed = {
      label: lowerLabel(name, options),
      arguments: Object.entries(properties).map(([name, { title, description }]) => ({
        label: { name, title, description },
        required: required.includes(name),
      })),
    };
  }

  async get(args: wit.Pairs): Promise<wit.Conversation> {
    checkNames(this.#schema, Object.fromEntries(args));
    // Clients send a field that was left blank as empty text.
    const required = this.listed.arguments.filter(({ required }) => required).map(({ label }) => label.name);
    const given = Object.fromEntries(args.filter(([name, value]) => value !== "" || required.includes(name)));
    const result = await this.#handler((await parse(this.input, given, invalidArguments)) as never);
    const { messages, extra } =
      typeof result === "object" && "messages" in result
        ? result
        : { messages: [result].flat(), extra: undefined };
    return { messages: messages.map(lowerMessage), extra: lowerExtra(extra) };
  }
}

function lowerMessage(message: Message): wit.Conversation["messages"][number] {
  if (typeof message === "string" || message instanceof Content)
    return { role: "user", content: lowerContent(message) };
  return { role: message.role, content: lowerContent(message.content) };
}
