import { type PluginOptions, lowerNeed } from "./manifest.js";
import { Prompt, type PromptHandler, type PromptOptions } from "./prompt.js";
import { Registry } from "./registry.js";
import { type Page, Resource, type ResourceHandler, type ResourceOptions } from "./resource.js";
import type { Parsed, Schema } from "./schema.js";
import type { Variables } from "./template.js";
import { Tool, type ToolHandler, type ToolOptions } from "./tool.js";

/** A plugin. Make it the default export of the entry file. */
export class Plugin {
  /** For the SDK's own use. */
  readonly registry: Registry;

  constructor(description: string, { instructions, needs = [] }: PluginOptions = {}) {
    this.registry = new Registry({ description, instructions, needs: needs.map(lowerNeed) });
  }

  tool<In extends Schema, Out extends Schema | undefined = undefined>(
    name: string,
    options: ToolOptions<In, Out>,
    handler: ToolHandler<In, NoInfer<Out>>,
  ): this {
    this.registry.tools.add(name, new Tool(name, options, handler));
    return this;
  }

  /** With `{name}`, `{+path}` or a final `{?a,b}`, `uri` is a template. */
  resource<Uri extends string>(
    uri: Uri,
    options: ResourceOptions<Uri>,
    handler: ResourceHandler<Variables<Uri>>,
  ): this {
    const resource = new Resource(uri, options, handler);
    (resource.template ? this.registry.templates : this.registry.resources).add(uri, resource);
    return this;
  }

  /** Lists resources that come and go, after the fixed ones. A template reads them. */
  resources(list: (cursor: string | undefined) => Page | Promise<Page>): this {
    this.registry.lister = list;
    return this;
  }

  prompt<In extends Schema>(
    name: string,
    options: PromptOptions<In>,
    handler: PromptHandler<Parsed<In>>,
  ): this {
    this.registry.prompts.add(name, new Prompt(name, options as PromptOptions, handler));
    return this;
  }
}
