/** The component's exports. */

import context from "cubby:plugin/context@0.1.0";
import state from "cubby:plugin/state@0.1.0";

import { Failed } from "../errors.js";
import { Plugin } from "../plugin.js";
import { type Outcome, serve, stopFor } from "../request.js";
import { type Schema, parse } from "../schema.js";
import type * as wit from "../wit.js";
import { forgetTimers, runMicrotasks, runNextEvent } from "./loop.js";
import { finishBuilding } from "./snapshot.js";

const host = { context, state };

/** The last step before the snapshot. */
export function exportsOf(plugin: unknown, version: string): Record<string, object> {
  if (!(plugin instanceof Plugin)) throw new TypeError("The entry file's default export has to be a Plugin.");
  const { registry } = plugin;
  for (const tool of registry.tools.values()) tool.schemas.forEach(warm);
  runMicrotasks();
  forgetTimers();
  finishBuilding();
  return {
    about: { describe: () => ({ ...registry.about, version }) },
    tools: {
      listTools: () => registry.tools.list(),
      callTool: (name: string, args: string) => run(() => registry.tools.find(name).call(args)),
    },
    resources: {
      listTemplates: () => registry.templates.list(),
      listResources: (cursor: string | null) => run(() => registry.listResources(cursor ?? undefined)),
      readResource: (uri: string) => run(() => registry.readResource(uri)),
    },
    prompts: {
      listPrompts: () => registry.prompts.list(),
      getPrompt: (name: string, args: wit.Pairs) => run(() => registry.prompts.find(name).get(args)),
    },
    completions: {
      complete: (...args: Parameters<typeof registry.complete>) => run(() => registry.complete(...args)),
    },
  };
}

/** Schema libraries compile a schema at its first use, which would otherwise be in every call. */
function warm(schema: Schema): void {
  // Whether an empty object passes is of no interest.
  new Promise((resolve) => resolve(parse(schema, {}, (why) => new Failed(why)))).catch(() => {});
}

function run<T>(handler: () => T | Promise<T>): T {
  let outcome: Outcome<T> | undefined;
  serve(host, handler, (first) => (outcome ??= first));
  try {
    runMicrotasks();
    while (!outcome) {
      if (!runNextEvent()) throw new Failed("The handler waits for a promise that nothing will settle.");
      runMicrotasks();
    }
  } catch (error) {
    outcome ??= { stop: stopFor(error) };
  }
  if ("value" in outcome) return outcome.value;
  // The engine makes what is thrown the `err` of the result.
  throw outcome.stop;
}
