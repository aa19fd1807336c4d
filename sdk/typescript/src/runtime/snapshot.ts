/** Top-level code runs once, in the builder, and every call starts from a snapshot of what it left. */

import { type SourceLines, translate } from "../stack.js";

/** The JSON of the bundle's {@link SourceLines}, which the builder puts before it. */
declare const CUBBY_SOURCE_LINES: string;

export let building = true;
let sourceLines: SourceLines | undefined;

export function finishBuilding(): void {
  building = false;
  sourceLines = undefined;
}

export function sourceStack(error: Error): string {
  return translate(error.stack ?? "", (sourceLines ??= JSON.parse(CUBBY_SOURCE_LINES)));
}

export function tooEarly(what: string): Error {
  return new Error(`${what} outside a handler. That code runs once, at build time: move it into a handler.`);
}
