import { complete } from "./completion.js";
import { lowerLink } from "./content.js";
import { NotFound } from "./errors.js";
import type { Prompt } from "./prompt.js";
import type { Page, Resource } from "./resource.js";
import type { Tool } from "./tool.js";
import type * as wit from "./wit.js";

/** Things of one kind, by name. */
class Shelf<T extends { listed: unknown }> extends Map<string, T> {
  readonly #kind: string;

  constructor(kind: string) {
    super();
    this.#kind = kind;
  }

  add(name: string, item: T): void {
    if (this.has(name)) throw new TypeError(`The ${this.#kind} ${name} is defined twice.`);
    this.set(name, item);
  }

  find(name: string): T {
    const item = this.get(name);
    if (!item) throw new NotFound(`There is no ${this.#kind} ${name}.`);
    return item;
  }

  list(): T["listed"][] {
    return Array.from(this.values(), (item) => item.listed);
  }
}

/** What a plugin offers, in the terms of the contract. */
export class Registry {
  readonly about: Omit<wit.Manifest, "version">;
  readonly tools = new Shelf<Tool>("tool");
  readonly prompts = new Shelf<Prompt>("prompt");
  readonly resources = new Shelf<Resource>("resource");
  readonly templates = new Shelf<Resource>("template");
  lister: ((cursor: string | undefined) => Page | Promise<Page>) | undefined;

  constructor(about: Omit<wit.Manifest, "version">) {
    this.about = about;
  }

  async listResources(cursor: string | undefined): Promise<wit.Page> {
    const fixed = cursor === undefined ? this.resources.list() : [];
    const page = await this.lister?.(cursor);
    return { links: fixed.concat(page?.links.map(lowerLink) ?? []), next: page?.next };
  }

  readResource(uri: string): Promise<wit.Contents> {
    if (!this.resources.has(uri)) {
      for (const resource of this.templates.values()) {
        const variables = resource.template?.match(uri);
        if (variables) return resource.read(uri, variables);
      }
    }
    return this.resources.find(uri).read(uri, {});
  }

  complete(target: wit.Target, argument: string, typed: string, chosen: wit.Pairs): Promise<string[]> {
    const { completers } = (target.tag === "prompt" ? this.prompts : this.templates).find(target.val);
    return complete(completers, argument, typed, Object.fromEntries(chosen));
  }
}
