/** What the converter of npm servers and the runtime in a converted server tell each other. */

/** Where a server finds its own files. */
export const ROOT = "/cubby";

/** The name by which a server's bundle reaches its {@link Host}. */
export const HOST = "__cubby";

/** A server's whole bundle, as one function. Each call evaluates every module anew. */
export type Program = (host: Host, require: (specifier: string) => unknown) => Promise<void>;

export interface Host {
  /** Says which of the bundle's top-level statements runs next. */
  step(statement: number): void;
  /** Wraps the function that evaluates a module on demand, which `statement` has defined. */
  trace(statement: number, evaluate: () => unknown): () => unknown;
  /** The snapshot is taken where the program awaits this. */
  pause(): Promise<void>;
  /** Makes a bundled module available to a `require` that the bundler could not follow. */
  provide(path: string, evaluate: () => unknown): void;
  builtin(name: string): unknown;
  createRequire(from: string): unknown;
  importMeta(path: string): object;
  /** Throws as loading `specifier` would, since it is not installed or is a native addon. */
  absent(specifier: string): never;
}

/** All that a component holds of a server besides its program. */
export interface Image {
  entry: string;
  /** The working folder, unless `PWD` names another. */
  cwd: string;
  args: string[];
  /** A variable whose value is known only at run time is `null`. */
  env: Record<string, string | null>;
  /** In base 64, by their paths below {@link ROOT}. */
  files: Record<string, string>;
  /** For the folder of a package, the file that each name which it requires at run time stands for. */
  links: Record<string, Record<string, string>>;
}

/** Why a start-up can't be snapshotted whole. Each number is that of a top-level statement. */
export interface Trial {
  /** The first statement that has to run live. */
  first: number;
  /** The statement that the trial got to. */
  reached: number;
  /** Those that touched the outside, or that define a module which did. */
  impure: number[];
  /** Those whose modules were evaluated on demand and to their end, in the order in which they began. */
  evaluated: number[];
  /** What the server printed and threw, if it failed before it touched the outside. */
  failure?: string;
}

/** The builder hears nothing but errors from the engine, so a trial is the rest of a line that starts so. */
export const TRIAL = "cubby trial: ";

export const NATIVE_ADDON = "is a native addon, and machine code can't run in the sandbox";
