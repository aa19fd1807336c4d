/** The contract's types, as the engine presents them. */

/** One case of a variant. */
export type Case<Tag extends string, Value = never> = [Value] extends [never]
  ? { tag: Tag }
  : { tag: Tag; val: Value };
export type Pairs<Value = string> = [string, Value][];

export interface Label {
  name: string;
  title?: string;
  description?: string;
  extra?: string;
}

export interface Link {
  uri: string;
  mimeType?: string;
  label: Label;
}

export interface Document {
  uri: string;
  mimeType?: string;
  body: Case<"text", string> | Case<"bytes", Uint8Array>;
  extra?: string;
}

export type Content =
  | Case<"text" | "other", string>
  | Case<"image" | "audio", { mimeType: string; data: Uint8Array }>
  | Case<"document", Document>
  | Case<"link", Link>;

export type Question = Case<"elicit" | "sample", string> | Case<"roots">;

export type Stop =
  | Case<"invalid" | "not-found" | "failed", string>
  | Case<"needs-input", { ask: Pairs<Question>; state?: string }>
  | Case<"needs-task">;

export type CredentialForm = Case<"bearer" | "basic"> | Case<"header" | "query" | "oauth", string>;

export type Access =
  | Case<"read-files" | "write-files" | "sampling" | "roots">
  | Case<"net" | "env", string>
  | Case<"credential", { net: string; form: CredentialForm; helpUrl?: string }>;

export interface Manifest {
  version: string;
  description: string;
  instructions?: string;
  needs: { access: Access; why: string; optional: boolean }[];
}

export interface Tool {
  label: Label;
  effect: "reads" | "adds" | "overwrites";
  inputSchema: string;
  outputSchema?: string;
  task: "never" | "optional" | "required";
}

export interface Output {
  content: Content[];
  structured?: string;
  isError: boolean;
  extra?: string;
}

export interface Page {
  links: Link[];
  next?: string;
}

export interface Contents {
  documents: Document[];
  extra?: string;
}

export interface Prompt {
  label: Label;
  arguments: { label: Label; required: boolean }[];
}

export interface Conversation {
  messages: { role: "user" | "assistant"; content: Content }[];
  extra?: string;
}

export type Target = Case<"prompt" | "template", string>;
export type Level = "debug" | "info" | "warning" | "error";
export type Listing = "tools" | "resources" | "prompts";

export interface Folder {
  path: string;
  writable: boolean;
}

export interface Context {
  requestId(): string;
  subject(): string | null;
  clientCapabilities(): string;
  meta(): string | null;
  inTask(): boolean;
  folders(): Folder[];
  answer(key: string): string | null;
  resumed(): string | null;
  progress(done: number, total: number | undefined, message: string | undefined): void;
  log(level: Level, message: string): void;
  resourceUpdated(uri: string): void;
  listChanged(which: Listing): void;
}

export interface Entry {
  key: string;
  value: Uint8Array;
  version: bigint;
}

export interface Check {
  key: string;
  version?: bigint;
}

export interface Write {
  key: string;
  value?: Uint8Array;
}

export type StateError = Case<"conflict" | "over-quota" | "read-only"> | Case<"unavailable", string>;

/** Each function throws an error whose `payload` is a {@link StateError}. */
export interface State {
  get(key: string): Entry | null;
  scan(prefix: string, after: string | undefined, limit: number): Entry[];
  commit(checks: Check[], writes: Write[]): void;
  lock(name: string): void;
}

/** The `err` of the `result` that a host function threw. Any other exception is thrown on. */
export function payload<T>(error: unknown): T {
  if (error instanceof Error && "payload" in error) return error.payload as T;
  throw error;
}
