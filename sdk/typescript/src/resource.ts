import type { Completer, Completers } from "./completion.js";
import { type Document, type Extra, type Link, lowerDocument, lowerExtra, lowerLink } from "./content.js";
import { Template, type Variables } from "./template.js";
import type * as wit from "./wit.js";

export interface ResourceOptions<Uri extends string = string> extends Omit<Link, "uri"> {
  complete?: { [Name in keyof Variables<Uri>]?: Completer };
}

export type Contents = string | Uint8Array | Document | { documents: Document[]; extra?: Extra };
export type ResourceHandler<Values> = (variables: Values, uri: string) => Contents | Promise<Contents>;

export interface Page {
  links: Link[];
  /** The cursor with which the client asks for more. */
  next?: string;
}

export class Resource {
  readonly listed: wit.Link;
  readonly completers: Completers;
  readonly template: Template | undefined;
  readonly #handler: ResourceHandler<never>;

  constructor(uri: string, options: ResourceOptions, handler: ResourceHandler<never>) {
    this.listed = lowerLink({ ...options, uri });
    this.completers = options.complete ?? {};
    this.template = uri.includes("{") ? new Template(uri) : undefined;
    this.#handler = handler;
  }

  async read(uri: string, variables: Record<string, string>): Promise<wit.Contents> {
    const result = await this.#handler(variables as never, uri);
    const whole = typeof result === "string" || result instanceof Uint8Array ? { uri, body: result } : result;
    const { documents, extra } = "documents" in whole ? whole : { documents: [whole], extra: undefined };
    const { mimeType } = this.listed;
    return {
      documents: documents.map((each) => lowerDocument({ mimeType, ...each })),
      extra: lowerExtra(extra),
    };
  }
}
