/** Runs a plugin natively, against a host in memory. No grant or limit is checked: for those, use `cubby call`. */

import { checkNames } from "./arguments.js";
import { Failed, Invalid, NotFound } from "./errors.js";
import type { Plugin } from "./plugin.js";
import type { Registry } from "./registry.js";
import { type Outcome, serve } from "./request.js";
import type * as wit from "./wit.js";

export type Event =
  | { type: "progress"; done: number; total?: number; message?: string }
  | { type: "log"; level: wit.Level; message: string }
  | { type: "resource-updated"; uri: string }
  | { type: "list-changed"; which: wit.Listing };

export interface ClientOptions {
  /** The client's result for each question, by its key. */
  answers?: Record<string, unknown>;
  folders?: wit.Folder[];
  subject?: string;
  capabilities?: Record<string, unknown>;
  meta?: Record<string, unknown>;
}

export interface CallResult {
  /** All the text blocks, a line each. */
  text: string;
  content: wit.Content[];
  structured: unknown;
  isError: boolean;
}

/** One process has one current request, so those of all clients take turns. */
let turn: Promise<unknown> = Promise.resolve();

/** A client with a state of its own. A request that the plugin refuses or fails is rejected. */
export class TestClient {
  readonly events: Event[] = [];
  /** The keys of the questions in each round. */
  readonly rounds: string[][] = [];
  readonly #registry: Registry;
  readonly #options: ClientOptions;
  readonly #entries = new Map<string, wit.Entry>();
  #version = 0n;

  constructor(plugin: Plugin, options: ClientOptions = {}) {
    this.#registry = plugin.registry;
    this.#options = options;
  }

  async call(name: string, args: Record<string, unknown> = {}): Promise<CallResult> {
    const tool = this.#registry.tools.find(name);
    const json = JSON.stringify(args);
    checkNames(JSON.parse(tool.listed.inputSchema), JSON.parse(json));
    const writable = tool.listed.effect !== "reads";
    const { content, structured, isError } = await this.#request(() => tool.call(json), writable);
    const text = content.flatMap((block) => (block.tag === "text" ? [block.val] : [])).join("\n");
    return { text, content, structured: structured && JSON.parse(structured), isError };
  }

  list(cursor?: string): Promise<wit.Page> {
    return this.#request(() => this.#registry.listResources(cursor));
  }

  read(uri: string): Promise<wit.Contents> {
    return this.#request(() => this.#registry.readResource(uri));
  }

  prompt(name: string, args: Record<string, string> = {}): Promise<wit.Conversation> {
    return this.#request(() => this.#registry.prompts.find(name).get(Object.entries(args)));
  }

  /** `target` is the name of a prompt, or a template. */
  complete(
    target: string,
    argument: string,
    typed: string,
    chosen: Record<string, string> = {},
  ): Promise<string[]> {
    const tag = this.#registry.templates.has(target) ? "template" : "prompt";
    return this.#request(() =>
      this.#registry.complete({ tag, val: target }, argument, typed, Object.entries(chosen)),
    );
  }

  #request<T>(handler: () => T | Promise<T>, writable = false): Promise<T> {
    const result = turn.then(() => this.#converse(handler, writable));
    turn = result.catch(() => {});
    return result;
  }

  async #converse<T>(handler: () => T | Promise<T>, writable: boolean): Promise<T> {
    const round: Round = { answers: new Map(), inTask: false };
    const host = { context: this.#context(round), state: this.#state(writable) };
    for (;;) {
      const outcome = await new Promise<Outcome<T>>((end) => serve(host, handler, end));
      if ("value" in outcome) return outcome.value;
      const { stop } = outcome;
      if (stop.tag === "needs-task") round.inTask = true;
      else if (stop.tag === "needs-input") this.#answer(round, stop.val.ask, stop.val.state);
      else throw new { invalid: Invalid, "not-found": NotFound, failed: Failed }[stop.tag](stop.val);
    }
  }

  #answer(round: Round, questions: wit.Pairs<wit.Question>, state: string | undefined): void {
    this.rounds.push(questions.map(([key]) => key));
    round.resumed = state;
    for (const [key] of questions) {
      const answer = this.#options.answers?.[key];
      if (answer === undefined)
        throw new Error(`The plugin asks \`${key}\`. Put a reply in the client's \`answers\`.`);
      round.answers.set(key, JSON.stringify(answer));
    }
  }

  #context(round: Round): wit.Context {
    const { subject = null, capabilities = {}, meta = {}, folders = [] } = this.#options;
    return {
      requestId: () => "test",
      subject: () => subject,
      clientCapabilities: () => JSON.stringify(capabilities),
      meta: () => JSON.stringify(meta),
      inTask: () => round.inTask,
      folders: () => folders,
      answer: (key) => round.answers.get(key) ?? null,
      resumed: () => round.resumed ?? null,
      progress: (done, total, message) => this.events.push({ type: "progress", done, total, message }),
      log: (level, message) => this.events.push({ type: "log", level, message }),
      resourceUpdated: (uri) => this.events.push({ type: "resource-updated", uri }),
      listChanged: (which) => this.events.push({ type: "list-changed", which }),
    };
  }

  #state(writable: boolean): wit.State {
    const entries = this.#entries;
    const order = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));
    const refusal = (payload: wit.StateError): Error => Object.assign(new Error(payload.tag), { payload });
    return {
      get: (key) => entries.get(key) ?? null,
      scan: (prefix, after, limit) =>
        [...entries.values()]
          .filter(({ key }) => key.startsWith(prefix) && (after === undefined || order(key, after) > 0))
          .sort((a, b) => order(a.key, b.key))
          .slice(0, limit),
      commit: (checks, writes) => {
        if (!writable) throw refusal({ tag: "read-only" });
        if (checks.some(({ key, version }) => entries.get(key)?.version !== version))
          throw refusal({ tag: "conflict" });
        for (const { key, value } of writes) {
          if (value) entries.set(key, { key, value, version: ++this.#version });
          else entries.delete(key);
        }
      },
      // Requests take turns, so every lock is free.
      lock: () => {},
    };
  }
}

interface Round {
  answers: Map<string, string>;
  inTask: boolean;
  resumed?: string;
}
