/** `node:readline`, for input that is no terminal. */

import EventEmitter from "node:events";
import type { Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

type Options = { input: Readable; output?: Writable; prompt?: string; signal?: AbortSignal };

class Interface extends EventEmitter {
  readonly input: Readable;
  readonly output: Writable | undefined;
  readonly terminal = false;
  closed = false;
  readonly #decoder = new StringDecoder();
  #prompt: string;
  #unfinished = "";
  #afterReturn = false;
  #answer: ((line: string) => void) | undefined;

  constructor(first: Options | Readable, output?: Writable) {
    super();
    const options = "input" in first ? first : { input: first, output };
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    options.signal?.addEventListener("abort", () => this.close());
    this.input.on("data", this.write).on("end", this.#end).on("error", this.#fail).resume();
  }

  readonly write = (chunk: string | Buffer): void => {
    const text = typeof chunk === "string" ? chunk : this.#decoder.write(chunk);
    if (text === "") return;
    const lines = (this.#afterReturn && text[0] === "\n" ? text.slice(1) : text).split(
      text.includes("\r") ? /\r\n?|\n/ : "\n",
    );
    this.#afterReturn = text.endsWith("\r");
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop()!;
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit("line", line);
    }
  };

  question(query: string, ...rest: unknown[]): Promise<string> | void {
    this.output?.write(query);
    this.input.resume();
    const callback = rest.at(-1);
    if (typeof callback !== "function") return new Promise((resolve) => (this.#answer = resolve));
    this.#answer = callback as (line: string) => void;
  }

  getPrompt(): string {
    return this.#prompt;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  prompt(): void {
    this.output?.write(this.#prompt);
  }

  pause(): this {
    this.input.pause();
    return this;
  }

  resume(): this {
    this.input.resume();
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.input.off("data", this.write).off("end", this.#end).off("error", this.#fail).pause();
    this.emit("close");
  }

  [Symbol.asyncIterator](): AsyncIterator<string> {
    const events = EventEmitter.on(this, "line", { close: ["close"] });
    return (async function* () {
      for await (const [line] of events) yield line;
    })();
  }

  readonly #end = (): void => {
    const rest = this.#unfinished + this.#decoder.end();
    if (rest) this.emit("line", rest);
    this.close();
  };

  readonly #fail = (error: Error): void => void this.emit("error", error);
}

const createInterface = (first: Options | Readable, output?: Writable): Interface =>
  new Interface(first, output);

export const promises: object = { Interface, createInterface };
export default { Interface, createInterface, promises } as object;
