// Lays JSON out token by token. Parsing it would round numbers and undo escapes.

import { h } from "./dom.js";

const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;

/** Longer JSON stays as it is, since each token would be an element. */
const MAX_LAID_OUT = 30_000;

export function json(text) {
  if (text.length > MAX_LAID_OUT) return h("pre.exact", text);
  let depth = 0;
  const newLine = () => new Text(`\n${"  ".repeat(depth)}`);
  const parts = Array.from(text.matchAll(TOKENS), ([token, string, colon]) => {
    if (colon) return [h("span.key", string), ": "];
    if (string) return h("span.string", string);
    if (token === ",") return [token, newLine()];
    if (token === "{" || token === "[") {
      depth += 1;
      return [token, newLine()];
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return [newLine(), token];
    }
    return h("span.literal", token);
  });
  return h("pre", parts);
}
