/** Decides, from a trial of a start-up that touched the outside, how much of it can still be snapshotted. */

import type { Trial } from "../program.js";
import type { Bundle } from "./bundle.js";
import type { Plan, Statement } from "./statements.js";

/** The statements before the first that has to run live, in their order. */
export function prefix(length: number): Plan {
  return { early: Array.from({ length }, (_, index) => index), preloaded: [] };
}

/**
 * That prefix, and ahead of their turn the dependencies that import nothing impure. The server's own
 * modules keep their order, since they work on each other: that is how tools get registered.
 */
export function withPureDependencies(
  trial: Trial,
  statements: Statement[],
  modules: Bundle["modules"],
  isOwn: (module: string) => boolean,
): Plan {
  const impure = trial.impure.flatMap((index) => statements[index]?.module ?? []);
  const live = importersOf([...impure, ...Object.keys(modules).filter(isOwn)], modules);
  const isPure = (index: number): boolean => !live.has(statements[index].module ?? "");
  const unfinished = statements[trial.reached]?.module;
  const isEarly = (index: number): boolean => {
    const { defines, module } = statements[index];
    if (index < trial.first || defines) return true;
    return index < trial.reached && module !== unfinished && isPure(index);
  };
  return {
    early: [...statements.keys()].filter(isEarly),
    preloaded: trial.evaluated.filter((index) => statements[index]?.defines && isPure(index)),
  };
}

/** `seeds`, and every module whose evaluation may lead to that of one. */
function importersOf(seeds: string[], modules: Bundle["modules"]): Set<string> {
  const importers = new Map<string, string[]>();
  for (const [module, { imports }] of Object.entries(modules)) {
    for (const { path, kind } of imports) {
      if (kind !== "dynamic-import") importers.set(path, [...(importers.get(path) ?? []), module]);
    }
  }
  const found = new Set(seeds);
  for (const module of found) for (const importer of importers.get(module) ?? []) found.add(importer);
  return found;
}
