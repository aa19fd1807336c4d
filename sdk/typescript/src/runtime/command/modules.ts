/** `require` at run time, for the calls that the bundler could not follow. It finds only what was bundled. */

import { readFileSync } from "node:fs";
import { builtinModules, isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { type Image, NATIVE_ADDON, ROOT } from "../../program.js";

export type Builtins = Record<string, () => unknown>;

const ENDINGS = ["", ".js", ".json", "/index.js", "/index.json"];

export function absent(specifier: string): never {
  const [message, code] = specifier.endsWith(".node")
    ? [`${specifier} ${NATIVE_ADDON}.`, "ERR_DLOPEN_FAILED"]
    : [`Cannot find module '${specifier}'`, "MODULE_NOT_FOUND"];
  throw Object.assign(new Error(message), { code });
}

export class Modules {
  readonly #image: Image;
  readonly #builtins: Builtins;
  readonly #provided = new Map<string, () => unknown>();

  constructor(image: Image, builtins: Builtins) {
    this.#image = image;
    const module = { builtinModules, isBuiltin, createRequire: this.createRequire };
    this.#builtins = { module: () => Object.assign(module, { Module: module }), ...builtins };
  }

  provide = (path: string, evaluate: () => unknown): void => void this.#provided.set(path, evaluate);

  builtin = (specifier: string): unknown => {
    const name = specifier.replace(/^node:/, "");
    if (Object.hasOwn(this.#builtins, name)) return this.#builtins[name]();
    throw new Error(`node:${name} is not in this component, since the server's code does not name it.`);
  };

  createRequire = (from: string | URL): ((specifier: string) => unknown) => {
    const folder = dirname(`${pathOf(String(from))}x`);
    return Object.assign((specifier: string) => this.#load(this.#resolve(specifier, folder)), {
      resolve: (specifier: string) => this.#resolve(specifier, folder),
      cache: {},
    });
  };

  /** The `require` of the whole bundle, which can't tell what file a relative path starts from. */
  require = (specifier: string | URL): unknown => {
    const name = pathOf(String(specifier));
    return name.startsWith(".") ? absent(name) : this.createRequire(this.#image.entry)(name);
  };

  importMeta = (path: string): object => ({
    url: pathToFileURL(path).href,
    filename: path,
    dirname: dirname(path),
    main: path === this.#image.entry,
    resolve: (specifier: string): string => {
      if (isBuiltin(specifier)) return specifier.replace(/^(node:)?/, "node:");
      const file = isPath(specifier)
        ? resolve(dirname(path), specifier)
        : this.#resolve(specifier, dirname(path));
      return pathToFileURL(file).href;
    },
  });

  #resolve(specifier: string, folder: string): string {
    if (isBuiltin(specifier) || Object.hasOwn(this.#builtins, specifier)) return specifier;
    if (!isPath(specifier)) return this.#link(specifier, folder) ?? absent(specifier);
    const path = resolve(folder, specifier);
    // The person's own JSON is data, which their grants may allow.
    if (!path.startsWith(`${ROOT}/`) && path.endsWith(".json")) return path;
    return ENDINGS.map((ending) => path + ending).find((file) => this.#has(file)) ?? absent(specifier);
  }

  #link(name: string, folder: string): string | undefined {
    const file = this.#image.links[folder]?.[name] ?? join(folder, "node_modules", name);
    if (this.#has(file)) return file;
    return folder === "/" ? undefined : this.#link(name, dirname(folder));
  }

  #has(path: string): boolean {
    const isMounted =
      path.startsWith(`${ROOT}/`) && Object.hasOwn(this.#image.files, path.slice(ROOT.length + 1));
    return isMounted || this.#provided.has(path);
  }

  #load(path: string): unknown {
    if (!isPath(path)) return this.builtin(path);
    if (path.endsWith(".json") && !this.#provided.has(path)) {
      const value = JSON.parse(readFileSync(path, "utf8"));
      this.provide(path, () => value);
    }
    const evaluate = this.#provided.get(path);
    if (evaluate) return evaluate();
    throw new Error(`${path} is not in this component as a module, since its name is made at run time.`);
  }
}

function isPath(specifier: string): boolean {
  return /^(\.\.?(\/|$)|\/)/.test(specifier);
}

function pathOf(location: string): string {
  return location.startsWith("file:") ? fileURLToPath(location) : location;
}
