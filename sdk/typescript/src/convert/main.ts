/** `convert.js install|build JOB.json`, which `cubby add` runs to make a component of an npm server. */

import { type Job, Refusal, report } from "./job.js";
import { readJson } from "./server.js";

const STEPS: Record<string, (job: Job) => Promise<object>> = {
  install: async (job) => ({ installed: await (await import("./install.js")).install(job) }),
  build: async (job) => ({ built: await (await import("./build.js")).build(job) }),
};

try {
  const [step, file] = process.argv.slice(2);
  if (!Object.hasOwn(STEPS, step) || !file) throw new Refusal("Usage: convert.js install|build JOB.json");
  report(await STEPS[step](readJson(file)));
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  report({ refused: error.message });
  process.exitCode = 1;
}
