/** One run of a server's program, as a process of Node: how it starts, fails and ends. */

import process from "node:process";
import { inspect } from "node:util";
import { exit } from "wasi:cli/exit@0.2.12";

import type { Host, Image, Program } from "../../program.js";
import { output } from "../console.js";
import { runImmediate, runMicrotasks, runNextEvent, withholdMicrotasks } from "../loop.js";
import { takeUnhandled } from "../promise.js";
import { building } from "../snapshot.js";
import { Environment, type Variables } from "./environment.js";
import { type Builtins, Modules, absent } from "./modules.js";
import { Purity } from "./purity.js";
import { Input, Output } from "./stdio.js";

/** The process as an emitter of any event. */
const events: NodeJS.EventEmitter = process;

export class Server {
  readonly purity = new Purity();
  readonly #image: Image;
  readonly #environment: Environment;
  readonly #stdio = { stdin: new Input(), stdout: new Output(1), stderr: new Output(2) };
  /** Carries the program on from where it has paused for the snapshot. */
  #resume?: () => void;
  #hasExited = false;

  constructor(image: Image) {
    this.#image = image;
    this.#environment = new Environment(image.env, this.purity);
  }

  /** Runs the program up to its first `await`. */
  start(program: Program, builtins: Builtins): void {
    const { provide, builtin, createRequire, importMeta, require } = new Modules(this.#image, builtins);
    Object.assign(process, this.#stdio, {
      argv: [process.execPath, this.#image.entry, ...this.#image.args],
      // In `/`, each look for a `.env` would be refused, with advice to grant it.
      cwd: () => process.env.PWD ?? this.#image.cwd,
      env: this.#environment.variables,
      exit: (code?: number) => this.#exit(code),
      getBuiltinModule: builtin,
    });
    output.stdout = (text) => void process.stdout.write(text);
    output.stderr = (text) => void process.stderr.write(text);
    const host: Host = {
      ...{ provide, builtin, createRequire, importMeta, absent },
      step: this.purity.step,
      trace: this.purity.trace,
      pause: () => this.#pause(),
    };
    program(host, require).catch((error) => this.#uncaught(error, "uncaughtException"));
  }

  /** In the builder, goes on for as long as start-up needs nothing from outside, not even time. */
  advance(): void {
    this.#loop(() => !this.#resume && !this.#hasExited && runImmediate());
  }

  /** Whether the snapshot is what start-up would have come to with these arguments and variables. */
  agreesWith(args: string[], env: Variables): boolean {
    const isSame = JSON.stringify(args) === JSON.stringify(this.#image.args);
    return isSame && this.#environment.agreesWith(env);
  }

  /** Takes up a run that began in the builder. */
  resume(env: Variables): void {
    this.#environment.adopt(env);
    for (const stream of Object.values(this.#stdio)) stream.open();
    this.#resume?.();
  }

  /** Runs until the client has gone, or nothing is left to wait for. */
  serve(): never {
    this.#loop(() => (this.#stdio.stdin.isClosed ? runImmediate() : runNextEvent()));
    return this.#exit();
  }

  #loop(runNext: () => boolean): void {
    for (;;) {
      try {
        runMicrotasks();
        const rejections = takeUnhandled();
        for (const [promise, reason] of rejections) {
          if (!events.emit("unhandledRejection", reason, promise))
            this.#uncaught(reason, "unhandledRejection");
        }
        if (rejections.length === 0 && !runNext()) return;
      } catch (error) {
        if (this.#hasExited) return;
        this.#uncaught(error, "uncaughtException");
      }
    }
  }

  /** A promise that hands over its continuation, so that no other task gets ahead of the next statement. */
  #pause(): Promise<void> {
    const then = (proceed: () => void): void => {
      if (!building) return proceed();
      const release = withholdMicrotasks();
      this.#resume = () => {
        release();
        proceed();
      };
    };
    return Object.assign(Promise.resolve(), { then });
  }

  #uncaught(error: unknown, origin: string): void {
    // A handler that logs and goes on must not leave a start-up that has failed in the snapshot.
    if (building) return this.#fail(inspect(error));
    try {
      if (events.emit("uncaughtException", error, origin)) return;
    } catch (next) {
      error = next;
    }
    this.#stdio.stderr.write(`${inspect(error)}\n`);
    this.#exit(1);
  }

  #fail(reason: string): void {
    this.purity.fail(this.#stdio.stderr.held + reason);
    this.#hasExited = true;
  }

  #exit(code = process.exitCode ?? 0): never {
    if (building) {
      this.#fail("");
      throw new Error("The server has exited.");
    }
    const isFirst = !this.#hasExited;
    this.#hasExited = true;
    try {
      if (isFirst) events.emit("exit", code);
    } finally {
      exit({ tag: Number(code) === 0 ? "ok" : "err" });
    }
    throw new Error("The host has not ended the server.");
  }
}
