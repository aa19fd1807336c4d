/** Puts a server's program together with the runtime, and runs its start-up in the engine. */

import { cpSync } from "node:fs";
import { join } from "node:path";

import type { BuildOptions, Plugin } from "esbuild";

import { TimedOut, componentize } from "../build/engine.js";
import { DIST, RUNTIME } from "../build/imports.js";
import { buildWithLayer } from "../build/layer.js";
import { type Image, TRIAL, type Trial } from "../program.js";
import { type Job, Refusal } from "./job.js";

/** A component, or else what stood in the way of a snapshot, or else why the engine gave up. */
export interface Attempt {
  component?: Buffer;
  trial?: Trial;
  crash?: string;
}

const PROGRAM = "cubby:program";
const IMAGE = "CUBBY_IMAGE";

export async function attempt(
  program: string,
  image: Image,
  builtins: Set<string>,
  job: Job,
): Promise<Attempt> {
  // The image is large and is no code, so the bundler need not see it.
  const script = `const ${IMAGE} = ${JSON.stringify(image)};\n${await link(program, builtins)}`;
  try {
    return {
      component: await componentize(script, { wit: layOutWit(job), world: "command", seconds: job.timeout }),
    };
  } catch (error) {
    const { message } = error as Error;
    if (error instanceof TimedOut)
      throw new Refusal(`The server does not finish starting. ${message} Report this to its author.`);
    const trial = message.split(TRIAL)[1]?.split("\n")[0];
    return trial ? { trial: JSON.parse(trial) } : { crash: message };
  }
}

async function link(program: string, builtins: Set<string>): Promise<string> {
  // `node:module` has to know the server's modules, so the command makes its own.
  const names = [...builtins].filter((name) => name !== "module");
  const loaders = names.map(
    (name) => `"${name}": () => require("${name === "sqlite" ? "node:" : ""}${name}")`,
  );
  const contents = `
    import "cubby:layer";
    import program from "${PROGRAM}";
    import { commandOf } from "./command/main.js";
    export const run = commandOf(program, ${IMAGE}, { ${loaders.join(", ")} });`;
  const options: BuildOptions = {
    stdin: { contents, resolveDir: RUNTIME },
    // The paths of modules end up in the component, which should tell nothing of this machine.
    absWorkingDir: RUNTIME,
    format: "esm",
    platform: "browser",
    define: { "process.env.NODE_ENV": "process.env.NODE_ENV", "process.browser": "process.browser" },
    // The engine keeps the source of each function, and again in each one that encloses it.
    minifyWhitespace: true,
    legalComments: "none",
    logLevel: "silent",
    plugins: [supply(program)],
  };
  return (await buildWithLayer(options, program)).outputFiles[0].text;
}

function supply(program: string): Plugin {
  return {
    name: "program",
    setup(build) {
      build.onResolve({ filter: /^/, namespace: PROGRAM }, ({ path }) => {
        throw new Error(`The server's bundle still imports ${path}.`);
      });
      build.onResolve({ filter: new RegExp(`^${PROGRAM}$`) }, () => ({ path: "server", namespace: PROGRAM }));
      build.onLoad({ filter: /^/, namespace: PROGRAM }, () => ({ contents: `export default ${program}` }));
    },
  };
}

function layOutWit({ work }: Job): string {
  const folder = join(work, "wit");
  cpSync(join(DIST, "../wit/guest.wit"), join(folder, "guest.wit"));
  cpSync(join(DIST, "../../../wit/plugin.wit"), join(folder, "deps/plugin.wit"));
  return folder;
}
