/** The exports of a converted server. Its start-up runs in the builder, as far as a snapshot of it is sound. */

import "./identity.js";

import { Buffer } from "node:buffer";
import process from "node:process";
import { getArguments, getEnvironment } from "wasi:cli/environment@0.2.12";

import { type Image, type Program, ROOT, TRIAL } from "../../program.js";
import { makeRoom } from "../heap.js";
import { forgetTimers } from "../loop.js";
import { mount } from "../node/fs/overlay.js";
import { finishBuilding, setEffectHandler } from "../snapshot.js";
import type { Builtins } from "./modules.js";
import { Server } from "./server.js";

export function commandOf(program: Program, image: Image, builtins: Builtins): { run(): void } {
  const files = Object.entries(image.files).map(([path, text]) => [path, () => Buffer.from(text, "base64")]);
  mount(ROOT, Object.fromEntries(files));
  // Even those that the server loads late belong in the snapshot.
  for (const load of Object.values(builtins)) load();
  const restoreGlobals = remember(globalThis, console, process, Error);

  const snapshotted = new Server(image);
  setEffectHandler(snapshotted.purity.onEffect);
  snapshotted.start(program, builtins);
  snapshotted.advance();
  const trial = snapshotted.purity.trial();
  if (trial) throw new Error(`${TRIAL}${JSON.stringify(trial)}\n`);
  finishBuilding();
  makeRoom();

  return {
    run(): void {
      const [, ...args] = getArguments();
      const env = Object.fromEntries(getEnvironment());
      if (snapshotted.agreesWith(args, env)) {
        snapshotted.resume(env);
        return snapshotted.serve();
      }
      forgetTimers();
      restoreGlobals();
      process.removeAllListeners();
      const fresh = new Server({ ...image, args, env });
      fresh.start(program, builtins);
      fresh.serve();
    },
  };
}

/** Gives a function that undoes what a start-up does to the properties of `objects`. */
function remember(...objects: object[]): () => void {
  const saved = objects.map((object) => [object, Object.getOwnPropertyDescriptors(object)] as const);
  return () => {
    for (const [object, descriptors] of saved) {
      for (const key of Reflect.ownKeys(object)) {
        if (Object.hasOwn(descriptors, key)) continue;
        Reflect.deleteProperty(object, key);
      }
      for (const key of Reflect.ownKeys(descriptors))
        Reflect.defineProperty(object, key, Reflect.get(descriptors, key));
    }
  };
}
