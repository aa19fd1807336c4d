/** The component's exports. */

import { Plugin } from "../plugin.js";
import type * as wit from "../wit.js";
import { makeRoom } from "./heap.js";
import { forgetTimers, runMicrotasks } from "./loop.js";
import { prepare } from "./parsers.js";
import { throwUnhandled } from "./promise.js";
import { run } from "./serve.js";
import { finishBuilding } from "./snapshot.js";

/** The last step before the snapshot. */
export function exportsOf(plugin: unknown, version: string): Record<string, object> {
  if (!(plugin instanceof Plugin)) throw new TypeError("The entry file's default export has to be a Plugin.");
  const { registry } = plugin;
  for (const { input, output } of registry.tools.values()) {
    prepare(input);
    if (output) prepare(output);
  }
  for (const { input } of registry.prompts.values()) prepare(input);
  runMicrotasks();
  throwUnhandled();
  forgetTimers();
  finishBuilding();
  makeRoom();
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
