/** Makes one script of a server and its dependencies, found as Node would find them, and of nothing else. */

import { isBuiltin } from "node:module";
import { basename, dirname, extname, join, relative, sep } from "node:path";

import { type BuildFailure, type Metafile, type OnLoadResult, type PluginBuild, build } from "esbuild";

import { REPLACED } from "../build/imports.js";
import { HOST, type Image, ROOT } from "../program.js";
import { Refusal } from "./job.js";
import { type Server, contains, filesOf, packageOf } from "./server.js";
import { type Mention, type Source, readSource } from "./source.js";

export interface Bundle {
  /** An ES module with no imports or exports. */
  script: string;
  /** Its modules, by their paths from the install's root, and what each imports. */
  modules: Metafile["inputs"];
  builtins: Set<string>;
  links: Image["links"];
  /** Files that are looked for by name at run time. */
  wanted: Set<string>;
  /** The folders of the packages whose code can find their own files. */
  readers: Set<string>;
}

export const BUILTIN = "builtin";
const ABSENT = "absent";
const NO_MODULE = /(^|[\\/._-])(tests?|spec|bin|scripts|examples?|public|assets|config|min)[\\/._]/;
const SCRIPT = /^(\.[cm]?[jt]s)?$/;

export function bundle(server: Server): Promise<Bundle> {
  return new Bundler(server).bundle();
}

/** Where the server sees a file of its install. */
export function pathInside({ root }: Server, file: string): string {
  return [ROOT, ...relative(root, file).split(sep)].join("/");
}

class Bundler {
  readonly #server: Server;
  readonly #found = { builtins: new Set<string>(), wanted: new Set<string>(), readers: new Set<string>() };
  readonly #links: Image["links"] = {};
  /** Modules that only a `require` made at run time loads. */
  readonly #required = new Set<string>();
  /** Imports that lead nowhere. As in Node, each is an error only once it is evaluated. */
  readonly #unresolved = new Set<string>();
  readonly #sources = new Map<string, OnLoadResult>();
  /** The server loads modules of its own that it names nowhere. */
  #discovers = false;

  constructor(server: Server) {
    this.#server = server;
  }

  /** Bundles again for as long as that turns up modules or gaps that were not known. */
  async bundle(): Promise<Bundle> {
    const known = (): number => this.#required.size + this.#unresolved.size;
    const before = known();
    try {
      const { outputFiles, metafile } = await this.#build();
      if (this.#discovers) for (const file of unreached(this.#server, metafile)) this.#required.add(file);
      if (known() === before)
        return { script: outputFiles[0].text, modules: metafile.inputs, links: this.#links, ...this.#found };
    } catch (failure) {
      const { errors } = failure as BuildFailure;
      if (!errors) throw failure;
      for (const { text, location, detail } of errors) {
        if (detail instanceof Refusal) throw detail;
        const specifier = /^Could not resolve "(.*)"$/.exec(text)?.[1];
        if (specifier && location) this.#unresolved.add(`${location.file}\0${specifier}`);
      }
      if (known() === before) {
        const [{ text, location }] = errors;
        throw new Refusal(`${location?.file ?? this.#server.name} can't be converted: ${text}.`);
      }
    }
    return this.bundle();
  }

  #build() {
    const { root, entry } = this.#server;
    const quote = JSON.stringify;
    const provisions = [...this.#required].map(
      (file) => `${HOST}.provide(${quote(pathInside(this.#server, file))}, () => require(${quote(file)}));`,
    );
    return build({
      stdin: { contents: `import "${HOST}"; import ${quote(entry)};`, resolveDir: root },
      absWorkingDir: root,
      write: false,
      metafile: true,
      bundle: true,
      format: "esm",
      platform: "node",
      // Node knows neither the `module` condition, nor a tsconfig.json, nor a claim to have no side effects.
      conditions: [],
      tsconfigRaw: {},
      ignoreAnnotations: true,
      keepNames: true,
      supported: { "dynamic-import": false },
      legalComments: "none",
      logLevel: "silent",
      plugins: [{ name: "server", setup: (build) => this.#setUp(build, provisions.join("\n")) }],
    });
  }

  #setUp(build: PluginBuild, provisions: string): void {
    const { root } = this.#server;
    // Most imports are relative and lead to a file, and each question to a plugin takes time.
    const filter = this.#unresolved.size > 0 ? /^/ : /^[^.]|\.node$/;
    build.onResolve({ filter }, ({ path, importer }) => {
      if (path === HOST) return { path, namespace: HOST };
      if (this.#isBuiltin(path)) return { path: path.replace(/^node:/, ""), namespace: BUILTIN };
      const key = `${relative(root, importer).replaceAll(sep, "/")}\0${path}`;
      return path.endsWith(".node") || this.#unresolved.has(key) ? { path, namespace: ABSENT } : undefined;
    });
    build.onLoad({ filter: /^/, namespace: HOST }, () => ({ contents: provisions, resolveDir: root }));
    build.onLoad({ filter: /^/, namespace: BUILTIN }, ({ path }) => standIn("builtin", path));
    build.onLoad({ filter: /^/, namespace: ABSENT }, ({ path }) => standIn("absent", path));
    build.onLoad({ filter: /^/, namespace: "file" }, ({ path }) => this.#load(build, path));
  }

  /** Every file passes here, by its real path, however it was named: by a link, a pattern or `..`. */
  async #load(build: PluginBuild, file: string): Promise<OnLoadResult | undefined> {
    const { root, entry, name } = this.#server;
    if (!contains(root, file)) {
      // The search for a package that is not installed goes on in the folders above.
      const [above, stray] = file.split(`${sep}node_modules${sep}`);
      if (stray && contains(above || sep, root)) return standIn("absent", stray.split(sep)[0]);
      throw new Refusal(
        `${name} imports ${file}, which is outside its own files. cubby won't copy that into it.`,
      );
    }
    if (extname(file) === ".node") return standIn("absent", pathInside(this.#server, file));
    if (!SCRIPT.test(extname(file)) && file !== entry) return undefined;
    const known = this.#sources.get(file);
    if (known) return known;
    const source = await readSource(file, pathInside(this.#server, file), file === entry);
    if (source.knowsItsPlace) this.#found.readers.add(packageOf(this.#server, file));
    this.#discovers ||= source.discoversModules && packageOf(this.#server, file) === this.#server.folder;
    await Promise.all(source.mentions.map((mention) => this.#follow(build, file, mention, source)));
    const { contents, loader } = source;
    this.#sources.set(file, { contents, loader });
    return { contents, loader };
  }

  async #follow(build: PluginBuild, importer: string, mention: Mention, source: Source): Promise<void> {
    const { specifier, isLoaded } = mention;
    if (this.#isBuiltin(specifier)) return;
    const { path, namespace } = await build.resolve(specifier, {
      kind: "require-call",
      resolveDir: dirname(importer),
    });
    if (namespace !== "file" || !contains(this.#server.root, path)) return;
    const folder = pathInside(this.#server, packageOf(this.#server, importer));
    if (!specifier.startsWith(".")) (this.#links[folder] ??= {})[specifier] = pathInside(this.#server, path);
    (isLoaded && SCRIPT.test(extname(path)) ? this.#required : this.#found.wanted).add(path);
    if (isLoaded || specifier.startsWith(".")) return;
    // This is how code reaches a module that a package does not export.
    for (const file of filesOf(dirname(path))) {
      if (source.scriptNames.includes(basename(file))) this.#required.add(file);
    }
  }

  /** Whether the runtime supplies this module, in which case it has to be in the component. */
  #isBuiltin(specifier: string): boolean {
    const isSupplied = isBuiltin(specifier) || specifier === "node:sqlite" || REPLACED.includes(specifier);
    if (isSupplied) this.#found.builtins.add(specifier.replace(/^node:/, ""));
    return isSupplied;
  }
}

/** The server's own modules that nothing imports, less those that look like programs or tests. */
function unreached({ root, folder }: Server, { inputs }: Metafile): string[] {
  const reached = new Set(Object.keys(inputs).map((module) => join(root, module)));
  return filesOf(folder).filter(
    (file) => /\.[cm]?js$/.test(file) && !reached.has(file) && !NO_MODULE.test(relative(folder, file)),
  );
}

function standIn(method: "builtin" | "absent", name: string): OnLoadResult {
  return { contents: `module.exports = ${HOST}.${method}(${JSON.stringify(name)});` };
}
