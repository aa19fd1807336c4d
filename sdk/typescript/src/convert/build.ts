/** The `build` step: bundle the server, and snapshot as much of its start-up as is sound. */

import { writeFileSync } from "node:fs";

import type { Image } from "../program.js";
import { bundle, pathInside } from "./bundle.js";
import { type Attempt, attempt } from "./component.js";
import { dataFiles } from "./files.js";
import { type Job, Refusal, progress } from "./job.js";
import { checkFailure, checkNeeds } from "./needs.js";
import { prefix, withPureDependencies } from "./plan.js";
import { isOwn, locate } from "./server.js";
import { type Plan, programOf, split } from "./statements.js";

export interface Built {
  snapshot: "whole" | "partial" | "none";
  warnings: string[];
}

export async function build(job: Job): Promise<Built> {
  const { out, args = [], env = {} } = job;
  if (!out) throw new Refusal("The job of a build needs `out`, the file to write.");
  const server = locate(job);
  progress(`Bundling ${server.name}`);
  const bundled = await bundle(server);
  const warnings = checkNeeds(server, bundled);
  const statements = split(bundled);
  const image: Image = {
    entry: pathInside(server, server.entry),
    cwd: pathInside(server, job.folder ? server.folder : server.root),
    args,
    env,
    files: dataFiles(server, bundled),
    links: bundled.links,
  };

  const run = (plan?: Plan): Promise<Attempt> =>
    attempt(programOf(statements, plan), image, bundled.builtins, job);
  const finish = (component: Buffer, snapshot: Built["snapshot"]): Built => {
    writeFileSync(out, component);
    return { snapshot, warnings };
  };

  progress("Starting it in the sandbox");
  const { component, trial } = await run();
  if (component) return finish(component, "whole");
  if (trial) {
    if (trial.failure) checkFailure(server, trial.failure);
    progress("Taking a snapshot of the part that needs nothing from outside");
    const hoisted = withPureDependencies(trial, statements, bundled.modules, (module) =>
      isOwn(server, module),
    );
    for (const plan of [hoisted, prefix(Math.min(trial.first, statements.length))]) {
      const { component } = await run(plan);
      if (component) return finish(component, "partial");
    }
  }
  // The builder's stack is smaller than cubby's, so a start-up that crashed there may yet work.
  const last = await run(prefix(0));
  if (last.component) return finish(last.component, "none");
  throw new Refusal(`${server.name} can't be converted: ${last.crash?.split("\n")[0]}`);
}
