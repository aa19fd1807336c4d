/**
 * Questions that only the client can answer.
 *
 * Awaiting one that has no answer yet ends the call. The host asks the client and runs the handler
 * again **from its start**, and this time the line gives the answer. So ask before you change
 * anything. `Promise.all` puts several questions in one round. Each needs a key of its own.
 */

import { Failed, Invalid } from "./errors.js";
import { current } from "./request.js";
import { type Parsed, type Schema, parse, toJsonSchema } from "./schema.js";
import type { Question } from "./wit.js";

type Json = Record<string, unknown>;

/** What a person did with a form. */
export type Reply<T> = { action: "accept"; content: T } | { action: "decline" | "cancel" };

/** A folder that the client works in. Knowing of it gives no access to it. */
export interface Root {
  uri: string;
  name?: string;
}

/** Has a person fill in a form. It is an error if they don't. */
export async function elicit<S extends Schema>(key: string, message: string, form: S): Promise<Parsed<S>> {
  const reply = await tryElicit(key, message, form);
  if (reply.action === "accept") return reply.content;
  throw new Failed(
    `The user ${reply.action === "decline" ? "declined to answer" : "dismissed the question"}: ${message}`,
  );
}

/** As {@link elicit}, for a plugin that goes on when the person says no. */
export async function tryElicit<S extends Schema>(
  key: string,
  message: string,
  form: S,
): Promise<Reply<Parsed<S>>> {
  const { type, properties, required } = toJsonSchema(form, "input");
  const { action, content } = await elicitRaw(key, {
    message,
    requestedSchema: { type, properties, required },
  });
  if (action === "decline" || action === "cancel") return { action };
  if (action !== "accept") throw unusable(key, "its `action` is not accept, decline or cancel");
  return { action, content: await parse(form, content ?? {}, (why) => unusable(key, why)) };
}

/** Sends the `params` of MCP's `elicitation/create`, and gives its result. */
export function elicitRaw(key: string, params: Json): Promise<Json> {
  return answer(key, { tag: "elicit", val: JSON.stringify(params) });
}

/** The text with which the client's model answers `prompt`. Needs the `sampling` grant. */
export async function sample(key: string, prompt: string, maxTokens: number): Promise<string> {
  const messages = [{ role: "user", content: { type: "text", text: prompt } }];
  const { content } = await sampleRaw(key, { messages, maxTokens });
  const texts = [content].flat().flatMap((block) => (block as { text?: string } | undefined)?.text ?? []);
  if (texts.length === 0) throw unusable(key, "it holds no text");
  return texts.join("");
}

/** Sends the `params` of MCP's `sampling/createMessage`, and gives its result. */
export function sampleRaw(key: string, params: Json): Promise<Json> {
  return answer(key, { tag: "sample", val: JSON.stringify(params) });
}

/** The client's roots. Needs the `roots` grant. */
export async function roots(key: string): Promise<Root[]> {
  const { roots } = await answer(key, { tag: "roots" });
  if (!Array.isArray(roots)) throw unusable(key, "it holds no list of roots");
  return roots;
}

async function answer(key: string, question: Question): Promise<Json> {
  const json = current().host.context.answer(key);
  return json === null ? current().ask(key, question) : JSON.parse(json);
}

function unusable(key: string, why: string): Invalid {
  return new Invalid(`The client's answer to \`${key}\` can't be used: ${why}`);
}
