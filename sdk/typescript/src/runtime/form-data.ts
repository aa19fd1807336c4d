/** `FormData`, and the body that it is sent as. */

import { Blob, File } from "./blob.js";
import { crypto } from "./system.js";

type Entry = [name: string, value: string | File];

function entry(name: string, value: unknown, filename?: string): Entry {
  if (!(value instanceof Blob)) return [String(name), String(value)];
  if (value instanceof File && filename === undefined) return [String(name), value];
  return [String(name), new File([value], filename ?? "blob", { type: value.type })];
}

export class FormData {
  #entries: Entry[] = [];

  append(name: string, value: unknown, filename?: string): void {
    this.#entries.push(entry(name, value, filename));
  }

  set(name: string, value: unknown, filename?: string): void {
    const first = this.#entries.findIndex(([key]) => key === name);
    this.delete(name);
    this.#entries.splice(first < 0 ? Infinity : first, 0, entry(name, value, filename));
  }

  delete(name: string): void {
    this.#entries = this.#entries.filter(([key]) => key !== name);
  }

  getAll(name: string): Entry[1][] {
    return this.#entries.filter(([key]) => key === name).map(([, value]) => value);
  }

  get(name: string): Entry[1] | null {
    return this.getAll(name)[0] ?? null;
  }

  has(name: string): boolean {
    return this.get(name) !== null;
  }

  forEach(visit: (value: Entry[1], name: string, form: this) => void, receiver?: unknown): void {
    for (const [name, value] of this) visit.call(receiver, value, name, this);
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<Entry[1]> {
    for (const [, value] of this) yield value;
  }

  *entries(): Generator<Entry> {
    for (const [name, value] of this.#entries) yield [name, value];
  }

  [Symbol.iterator](): Generator<Entry> {
    return this.entries();
  }
}

export function multipart(form: FormData): Blob {
  const boundary = `----formdata-${crypto.randomUUID()}`;
  const lines = (text: string): string => text.replace(/\r\n?|\n/g, "\r\n");
  const quoted = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(lines(name))}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${lines(value)}\r\n`];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}
