/** What tools, resources and prompts return. */

import type * as wit from "./wit.js";

/** Further MCP fields, such as `icons`, `annotations` or `_meta`. */
export type Extra = Record<string, unknown>;

/** How a tool, prompt or resource presents itself. */
export interface Label {
  title?: string;
  description?: string;
  extra?: Extra;
}

export interface Link extends Label {
  uri: string;
  name: string;
  mimeType?: string;
}

export interface Document {
  uri: string;
  body: string | Uint8Array;
  mimeType?: string;
  extra?: Extra;
}

/** One block of a result or a message. */
export class Content {
  readonly lowered: wit.Content;

  constructor(lowered: wit.Content) {
    this.lowered = lowered;
  }
}

export function text(text: string): Content {
  return new Content(lowerContent(text));
}

export function image(data: Uint8Array, mimeType: string): Content {
  return new Content({ tag: "image", val: { data, mimeType } });
}

export function audio(data: Uint8Array, mimeType: string): Content {
  return new Content({ tag: "audio", val: { data, mimeType } });
}

export function document(document: Document): Content {
  return new Content({ tag: "document", val: lowerDocument(document) });
}

export function link(link: Link): Content {
  return new Content({ tag: "link", val: lowerLink(link) });
}

/** Any MCP content block, for what the other functions can't say. */
export function block(block: Extra): Content {
  return new Content({ tag: "other", val: JSON.stringify(block) });
}

export interface OutputParts<T> {
  content: (string | Content)[];
  structured?: T;
  isError?: boolean;
  extra?: Extra;
}

/** A tool's result in full. A tool with less to say returns text, content or a plain value. */
export class Output<T = never> {
  readonly parts: OutputParts<T>;

  constructor(parts: OutputParts<T>) {
    this.parts = parts;
  }
}

/** Half a surrogate pair, as `slice` can leave, is no valid string for the host. */
function wellFormed(text: string): string {
  // The engine's `toWellFormed` copies even a string that it leaves as it is.
  return text.isWellFormed() ? text : text.toWellFormed();
}

export function lowerContent(content: string | Content): wit.Content {
  return typeof content === "string" ? { tag: "text", val: wellFormed(content) } : content.lowered;
}

export function lowerExtra(extra: Extra | undefined): string | undefined {
  return extra && JSON.stringify(extra);
}

export function lowerLabel(name: string, { title, description, extra }: Label): wit.Label {
  return { name, title, description, extra: lowerExtra(extra) };
}

export function lowerLink(link: Link): wit.Link {
  return { uri: link.uri, mimeType: link.mimeType, label: lowerLabel(link.name, link) };
}

export function lowerDocument({ uri, body, mimeType, extra }: Document): wit.Document {
  return {
    uri,
    mimeType,
    body: typeof body === "string" ? { tag: "text", val: wellFormed(body) } : { tag: "bytes", val: body },
    extra: lowerExtra(extra),
  };
}
