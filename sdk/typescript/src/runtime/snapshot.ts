/** Top-level code runs once, in the builder, and every call starts from a snapshot of what it left. */

import { type SourceLines, translate } from "../stack.js";

/** The JSON of the bundle's {@link SourceLines}, if the builder has put that before it. */
declare const CUBBY_SOURCE_LINES: string | undefined;

/** What a snapshot would freeze, or the builder can't do. */
export type Effect = "files" | "network" | "secure-random" | "random" | "clock";

export let building = true;
let sourceLines: SourceLines | undefined;

let handleEffect: typeof noteEffect = (effect, what) => {
  if (effect === "secure-random") throw tooEarly(what);
};

/** `handler` is called before each effect at build time, and can throw to prevent it. */
export function setEffectHandler(handler: typeof handleEffect): void {
  handleEffect = handler;
}

export function noteEffect(effect: Effect, what: string, path?: string): void {
  if (!building) return;
  handleEffect(effect, what, path);
  if (effect === "files" || effect === "network") throw tooEarly(what);
}

export function finishBuilding(): void {
  building = false;
  sourceLines = undefined;
}

/** The frames of an error's stack. */
export function sourceStack(error: Error): string {
  const frames =
    String(error.stack)
      .match(/^ +at .*/gm)
      ?.join("\n") ?? "";
  if (typeof CUBBY_SOURCE_LINES === "undefined") return frames;
  return translate(frames, (sourceLines ??= JSON.parse(CUBBY_SOURCE_LINES)));
}

export function tooEarly(what: string): Error {
  return new Error(`${what} outside a handler. That code runs once, at build time: move it into a handler.`);
}
