/** Tells when a server needs what the sandbox lacks: a browser, a child process or a native addon. */

import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

import { NATIVE_ADDON } from "../program.js";
import { BUILTIN, type Bundle } from "./bundle.js";
import { Refusal } from "./job.js";
import { type Manifest, type Server, isOwn, packageOf, readJson } from "./server.js";

const BROWSER_DRIVERS =
  /^(playwright|patchright|puppeteer|selenium-webdriver|webdriverio|chrome-launcher)(-core|-extra)?$/;
/** How a driver starts a browser, for a server that has one among its own files. */
const BROWSER_FLAG = /["'`]--remote-debugging-p(ort|ipe)\b/;
const SPAWNERS =
  /^(child_process|execa|cross-spawn|shelljs|simple-git|zx|tinyexec|nano-spawn|run-applescript)$/;
const ADDON_LOADERS = ["bindings", "prebuild-install", "node-pre-gyp", "@mapbox/node-pre-gyp"];
const NETWORK_MODULES = /^(https?|http2|net|tls|undici)$/;
/** They import the network's modules whether or not the server uses them. */
const FRAMEWORKS = /^(@modelcontextprotocol\/.*|fastmcp|express|cors)$/;

const OUTSIDE = "Run it outside cubby, or look for a server that does without.";

/**
 * Judges by what the server's own code imports, since a dependency often imports what it never uses.
 * Refuses a server that can't work, and gives warnings for one that may work in part.
 */
export function checkNeeds(server: Server, bundle: Bundle): string[] {
  const own = Object.keys(bundle.modules).filter((module) => isOwn(server, module));
  const code = own.map((module) => readFileSync(join(server.root, module), "utf8")).join("\n");
  const imports = own
    .flatMap((module) => bundle.modules[module].imports)
    .filter(({ path, external }) => !external && !isOwn(server, path))
    .map(({ path, kind }) => ({ path, kind, name: nameOf(server, path) }));
  const { dependencies = {}, optionalDependencies = {} } = server.manifest;
  const eager = imports.filter(
    ({ kind, name }) => kind !== "dynamic-import" && name in dependencies && !(name in optionalDependencies),
  );

  const driver = eager.find(({ name }) => BROWSER_DRIVERS.test(name))?.name;
  if (driver || BROWSER_FLAG.test(code))
    throw refusal(server, `a browser${driver ? `, which it drives with ${driver}` : ""}`);
  const addon = eager.find(({ path }) => isAddon(server, path));
  if (addon) throw refusal(server, `a native addon, ${addon.name}`);

  const warnings = imports
    .filter(({ name }) => BROWSER_DRIVERS.test(name))
    .map(({ name }) => `Whatever ${server.name} does with a browser, through ${name}, will fail.`);
  if (imports.some(({ name }) => SPAWNERS.test(name))) {
    // One that talks to a service mostly starts a process only to open a page or to find a login.
    const clients = imports.filter(({ name }) => !FRAMEWORKS.test(name)).map(({ path }) => path);
    if (!/\bfetch\b/.test(code) && !reachesNetwork(clients, bundle)) throw refusal(server, "a child process");
    warnings.push(`${server.name} has code that starts other programs. Whatever needs that will fail.`);
  }
  return [...new Set(warnings)];
}

/** Refuses a server whose start-up has ended with `output` for want of something that no setting can give. */
export function checkFailure(server: Server, output: string): void {
  const addon = new RegExp(`(\\S+) ${NATIVE_ADDON}`).exec(output);
  if (addon) throw refusal(server, `a native addon, ${addon[1]}`);
  if (/\bchild_process\.\w+ is not supported/.test(output)) throw refusal(server, "a child process");
}

function refusal({ name }: Server, need: string): Refusal {
  return new Refusal(`${name} needs ${need}, and the sandbox has none. ${OUTSIDE}`);
}

/** The name of the built-in module or the package that a module belongs to. */
function nameOf(server: Server, module: string): string {
  if (!module.startsWith("node_modules/")) return module.slice(module.indexOf(":") + 1);
  const folder = relative(server.root, packageOf(server, join(server.root, module)));
  return folder.replaceAll("\\", "/").split("node_modules/").at(-1)!;
}

function isAddon(server: Server, module: string): boolean {
  if (!module.startsWith("node_modules/")) return false;
  const folder = packageOf(server, join(server.root, module));
  if (!existsSync(join(folder, "binding.gyp"))) return false;
  const { dependencies = {} } = readJson<Manifest>(join(folder, "package.json"));
  return ADDON_LOADERS.some((loader) => loader in dependencies);
}

function reachesNetwork(from: string[], { modules }: Bundle): boolean {
  const reached = new Set(from);
  for (const module of reached) {
    if (module.startsWith(`${BUILTIN}:`) && NETWORK_MODULES.test(module.slice(BUILTIN.length + 1)))
      return true;
    for (const { path } of modules[module]?.imports ?? []) reached.add(path);
  }
  return false;
}
