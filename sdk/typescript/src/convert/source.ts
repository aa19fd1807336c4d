/** Reads one of a server's modules, and gives it the place that it has inside the component. */

import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { dirname, extname } from "node:path/posix";

import { type Loader, transform } from "esbuild";

import { HOST } from "../program.js";

/** A module that a file names in a call which the bundler can't follow. */
export interface Mention {
  specifier: string;
  /** Otherwise only its path is asked for. */
  isLoaded: boolean;
}

export interface Source {
  contents: string;
  loader: Loader;
  mentions: Mention[];
  /** The names of scripts that it may join to a path which it has resolved, and then load. */
  scriptNames: string[];
  /** It can find the files beside it. */
  knowsItsPlace: boolean;
  /** It seems to load whatever modules it finds in a folder. */
  discoversModules: boolean;
}

const PLACE = /import\.meta|__dirname|__filename|\brequire\.(main|resolve|cache)/;
const LISTING = /\b(readdir|glob)(Sync)?\b/;
const COMPUTED_IMPORT = /(?<![\w$.])(import|require)\(\s*(?:[\w$]|`[^`]*\$\{)/;
const OWN_REQUIRE = /createRequire|typeof require/;
/** The name that a file gives to the result of `createRequire`, or to a bundler's stand-in for `require`. */
const MADE_REQUIRE =
  /(?<![\w$])([\w$]+)\s*=\s*(?:\/\*.{0,20}\*\/\s*)?(?:[\w$.]+\(\s*(?:import\.meta\.url|__filename)\s*\)|\(\(?[\w$]+\)?\s*=>\s*typeof require)/g;
const MADE_IN_PLACE = /(createRequire\w*\([^()]*|\(import\.meta\.url)$/;
/** Calls with one literal argument, as far as a pattern can find them. Taking too many does no harm. */
const CALL = /((?<![\w$])[\w$]+|\))(\.resolve)?\(\s*["'`]([\w@./:-]+)["'`]\s*\)/g;
const SCRIPT_NAME = /(?<=["'`/])[\w.-]+\.[cm]?js(?=["'`])/g;

/** `path` is where the server will see `file`. */
export async function readSource(file: string, path: string, isEntry: boolean): Promise<Source> {
  const text = (await readFile(file, "utf8")).replace(/^#!.*/, "");
  const loader = /^\.[cm]?ts$/.test(extname(path)) ? "ts" : "js";
  const knowsItsPlace = PLACE.test(text);
  const discoversModules = LISTING.test(text) && COMPUTED_IMPORT.test(text);
  const contents = knowsItsPlace ? await place(text, loader, path, isEntry) : text;
  const mentions = mentionsIn(text);
  const scriptNames = mentions.some(({ isLoaded }) => !isLoaded) ? (text.match(SCRIPT_NAME) ?? []) : [];
  return { contents, loader, mentions, scriptNames, knowsItsPlace, discoversModules };
}

async function place(text: string, loader: Loader, path: string, isEntry: boolean): Promise<string> {
  const [meta, require] = [`${HOST}_meta`, `${HOST}_require`];
  const quoted = JSON.stringify(path);
  const { code } = await transform(text, {
    loader,
    sourcefile: path,
    define: {
      __filename: quoted,
      __dirname: JSON.stringify(dirname(path)),
      "import.meta": meta,
      "require.main": isEntry ? "module" : `${require}.main`,
      "require.resolve": `${require}.resolve`,
      "require.cache": `${require}.cache`,
    },
  });
  const declare = (name: string, maker: string): string =>
    code.includes(name) ? `var ${name} = ${HOST}.${maker}(${quoted});` : "";
  return declare(meta, "importMeta") + declare(require, "createRequire") + code;
}

export function mentionsIn(text: string): Mention[] {
  const made = OWN_REQUIRE.test(text) ? Array.from(text.matchAll(MADE_REQUIRE), (match) => match[1]) : [];
  const isRequire = ({ 1: callee, 2: resolves, 3: specifier, index }: RegExpExecArray): boolean => {
    if (callee === ")") return MADE_IN_PLACE.test(text.slice(Math.max(0, index - 80), index));
    // A minified chunk imports its `require` from another, under any name.
    if (isBuiltin(specifier)) return callee === "getBuiltinModule" || text[index - 1] !== ".";
    if (callee === "require" && !resolves) return text.includes("createRequire");
    return made.includes(callee) || /require\d*$|^meta$/i.test(callee);
  };
  return [...text.matchAll(CALL)]
    .filter(isRequire)
    .map(([, , resolves, specifier]) => ({ specifier, isLoaded: !resolves }));
}
