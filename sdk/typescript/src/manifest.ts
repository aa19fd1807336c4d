import type * as wit from "./wit.js";

/** Where in a request a secret goes. */
type CredentialForm =
  "bearer" | "basic" | { header: string } | { query: string } | { oauth: Record<string, unknown> };

/** A request to the person who installs the plugin, who reads `why` first. It grants nothing. */
export type Need = { why: string; optional?: boolean } & (
  | { files: "read" | "write" }
  | { env: string }
  | { client: "sampling" | "roots" }
  /** With `credential`, a secret that the host adds to requests. `helpUrl` is where a person gets one. */
  | { net: string; credential?: CredentialForm; helpUrl?: string }
);

export interface PluginOptions {
  /** Advice to the model on using this plugin. */
  instructions?: string;
  needs?: Need[];
}

export function lowerNeed(need: Need): wit.Manifest["needs"][number] {
  return { access: lowerAccess(need), why: need.why, optional: need.optional ?? false };
}

function lowerAccess(need: Need): wit.Access {
  if ("files" in need) return { tag: `${need.files}-files` };
  if ("env" in need) return { tag: "env", val: need.env };
  if ("client" in need) return { tag: need.client };
  const { net, credential, helpUrl } = need;
  return credential
    ? { tag: "credential", val: { net, form: lowerForm(credential), helpUrl } }
    : { tag: "net", val: net };
}

function lowerForm(form: CredentialForm): wit.CredentialForm {
  if (typeof form === "string") return { tag: form };
  if ("header" in form) return { tag: "header", val: form.header };
  if ("query" in form) return { tag: "query", val: form.query };
  return { tag: "oauth", val: JSON.stringify(form.oauth) };
}
