/** Splits a bundle into its top-level statements, which are the steps at which a snapshot can be taken. */

import { type Comment, type ModuleDeclaration, type Statement as Node, parse } from "acorn";

import { HOST } from "../program.js";
import type { Bundle } from "./bundle.js";
import { Refusal } from "./job.js";

export interface Statement {
  text: string;
  /** The module that it comes from, unless it is one of the bundler's helpers. */
  module?: string;
  /** It only defines a function of this name, which evaluates the module on demand. */
  defines?: string;
}

/** Which statements run before the snapshot, and which modules are then evaluated ahead of their turn. */
export interface Plan {
  early: number[];
  preloaded: number[];
}

export function split({ script, modules }: Pick<Bundle, "script" | "modules">): Statement[] {
  const comments: Comment[] = [];
  const { body } = parse(script, { ecmaVersion: "latest", sourceType: "module", onComment: comments });
  // The bundler heads the statements of each module with its path.
  const headings = comments.filter(({ value }) => Object.hasOwn(modules, value.trim())).reverse();
  let module: string | undefined;
  return body.map((node) => {
    while (headings.length > 0 && headings.at(-1)!.end < node.start) module = headings.pop()!.value.trim();
    const text = script.slice(node.start, node.end);
    if (node.type === "ImportDeclaration")
      throw new Refusal(`The server imports ${node.source.value}, which is not one of its own files.`);
    return { text, module, defines: definedBy(node, text) };
  });
}

function definedBy(node: Node | ModuleDeclaration, text: string): string | undefined {
  // An asynchronous one has not ended when it returns, so it counts as part of whatever awaits it.
  const wrapper = /^var ([\w$]+) = __(?:commonJS|esm)\d*\(\{\s*"/.exec(text);
  return node.type === "VariableDeclaration" ? wrapper?.[1] : undefined;
}

/** The source of a `Program`. With no plan it never pauses, and a trial shows whether it may do that. */
export function programOf(statements: Statement[], plan?: Plan): string {
  const write = (index: number): string => {
    const { text, defines } = statements[index];
    if (defines) return `${text} ${defines} = ${HOST}.trace(${index}, ${defines});`;
    return /^(async )?function\b/.test(text) ? text : `${HOST}.step(${index}); ${text}`;
  };
  const early = new Set(plan?.early ?? statements.keys());
  const lines = [
    ...[...early].map(write),
    ...(plan?.preloaded ?? []).map((index) => `${statements[index].defines}();`),
    plan ? `await ${HOST}.pause();` : `${HOST}.step(${statements.length});`,
    ...[...statements.keys()].filter((index) => !early.has(index)).map(write),
  ];
  return `async function (${HOST}, require) {\n${lines.join("\n")}\n}`;
}
