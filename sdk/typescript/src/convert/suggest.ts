/** Guesses, from a server's own files, which variables and hosts it needs. The person decides. */

import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

import { type Server, filesOf } from "./server.js";

export interface Variable {
  name: string;
  secret: boolean;
}

export interface Suggestions {
  variables: Variable[];
  hosts: string[];
}

/** What a server's files say: its code, its README, and its `server.json` for the MCP registry. */
export interface Evidence {
  name: string;
  code: string;
  readme: string;
  declared: Variable[];
}

const MOST_VARIABLES = 12;
const MOST_HOSTS = 6;

const READ_IN_CODE = /\benv(?:\??\.|\[["'`])([A-Z][A-Z\d_]{2,})\b/g;
const SET_IN_README = /\b([A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b/g;
const SECRET = /(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASS|PAT|CREDENTIALS?)$/;
/** Variables of the system, of Node and of common libraries. */
const COMMON =
  /^(NODE_|NPM_|XDG_|LC_|OTEL_|DOTENV_)|^(HOME|PATH|PWD|USER|SHELL|TERM|LANG|TZ|CI|DEBUG|PORT|HOST|APPDATA|USERPROFILE|(NO|FORCE)_COLOR|(HTTPS?|NO|ALL)_PROXY)$/;

/** A URL at the start of a string, which leaves out those in comments and in messages. */
const URL_IN_CODE = /["'`]https:\/\/((?:[a-z\d-]+\.)+[a-z]{2,})(?=[/"'`?]|\$\{)/g;
/** Hosts that code names without calling them. */
const MENTIONED =
  /(^|\.)(example\.\w+|example|test|invalid|local|json-schema\.org|w3\.org|npmjs\.(com|org)|modelcontextprotocol\.io)$|^(github\.com|raw\.githubusercontent\.com)$|^(docs?|developers?|help|support)\./;

export function suggest({ name, folder }: Server): Suggestions {
  const files = filesOf(folder);
  const textOf = (matches: (file: string) => boolean): string =>
    files.flatMap((file) => (matches(file) ? readFileSync(file, "utf8") : [])).join("\n");
  const isCode = (file: string): boolean =>
    /\.[cm]?js$/.test(file) && !/\.(test|spec)\./.test(basename(file));
  const evidence = {
    name,
    code: textOf(isCode),
    readme: textOf((file) => /^.readme(\.\w+)?$/i.test(file.slice(folder.length))),
    declared: declaredIn(join(folder, "server.json")),
  };
  return { variables: variablesIn(evidence), hosts: hostsIn(evidence) };
}

export function variablesIn({ code, readme, declared }: Evidence): Variable[] {
  const read = captures(code, READ_IN_CODE);
  const documented = captures(readme, SET_IN_README).filter(
    (name) =>
      read.includes(name) ||
      (SECRET.test(name) && !name.startsWith("YOUR_") && new RegExp(`\\b${name}\\b`).test(code)),
  );
  // Code that holds its dependencies reads many variables that are not the server's.
  const names = (documented.length > 0 ? documented : read).filter((name) => !COMMON.test(name));
  const guessed = names
    .filter((name) => !declared.some((variable) => variable.name === name))
    .map((name) => ({ name, secret: SECRET.test(name) }))
    .sort((a, b) => Number(b.secret) - Number(a.secret));
  return [...declared, ...guessed].slice(0, MOST_VARIABLES);
}

export function hostsIn({ name, code }: Evidence): string[] {
  const words = name.split(/[^a-z\d]+/).filter((word) => word.length > 2 && !/^(mcp|server)$/.test(word));
  const score = (host: string): number =>
    2 * Number(words.some((word) => host.includes(word))) + Number(/\bapi\b/.test(host));
  const hosts = captures(code, URL_IN_CODE).filter((host) => !MENTIONED.test(host));
  const likely = hosts.filter((host) => score(host) > 0).sort((a, b) => score(b) - score(a));
  return (likely.length > 0 ? likely : hosts).slice(0, MOST_HOSTS);
}

function declaredIn(file: string): Variable[] {
  if (!existsSync(file)) return [];
  try {
    const { packages } = JSON.parse(readFileSync(file, "utf8"));
    const variables: { name: string; isSecret?: boolean }[] = packages[0].environmentVariables;
    return variables
      .filter(({ name }) => /^\w+$/.test(name))
      .map(({ name, isSecret }) => ({ name, secret: Boolean(isSecret ?? SECRET.test(name)) }));
  } catch {
    // A file of that name may be something else.
    return [];
  }
}

function captures(text: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(text.matchAll(pattern), (match) => match[1]))];
}
