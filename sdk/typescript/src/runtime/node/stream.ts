/** `node:stream` and the modules below it. The package is Node's own code, less the bridges to web streams. */

import Stream from "readable-stream/lib/stream.js";

import { concat } from "../encoding.js";
import { asBuffer, dataOf } from "./buffer.js";

const { Readable, Writable, Duplex } = Stream;
type Done = (error?: Error | null) => void;

function settle(promise: Promise<unknown>, done: Done): void {
  promise.then(() => done(), done);
}

function readableFromWeb(source: ReadableStream, options?: object): Stream.Readable {
  const reader = source.getReader();
  return new Readable({
    ...options,
    read() {
      reader.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    destroy: (error, done) => settle(reader.cancel(error), () => done(error)),
  });
}

function readableToWeb(source: Stream.Readable): ReadableStream {
  const chunks = source[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value instanceof Uint8Array ? new Uint8Array(value) : value);
    },
    cancel: () => void source.destroy(),
  });
}

function writableFromWeb(sink: WritableStream, options?: object): Stream.Writable {
  const writer = sink.getWriter();
  return new Writable({
    ...options,
    write: (chunk, _, done) => settle(writer.write(chunk), done),
    final: (done) => settle(writer.close(), done),
    destroy: (error, done) => settle(writer.abort(error), () => done(error)),
  });
}

function writableToWeb(sink: Stream.Writable): WritableStream {
  const finished = Stream.promises.finished(sink, { readable: false });
  return new WritableStream({
    start: (controller) => void finished.catch((error) => controller.error(error)),
    write: (chunk) =>
      new Promise((resolve, reject) => sink.write(chunk, (error) => (error ? reject(error) : resolve()))),
    close: () => (sink.end(), finished),
    abort: (reason) => void sink.destroy(reason),
  });
}

Object.assign(Readable, { fromWeb: readableFromWeb, toWeb: readableToWeb });
Object.assign(Writable, { fromWeb: writableFromWeb, toWeb: writableToWeb });
Object.assign(Duplex, {
  fromWeb: ({ readable, writable }: TransformStream, options?: object) =>
    Duplex.from({
      readable: readableFromWeb(readable, options),
      writable: writableFromWeb(writable, options),
    } as never),
  toWeb: (duplex: Stream.Duplex) => ({ readable: readableToWeb(duplex), writable: writableToWeb(duplex) }),
});

async function buffer(source: AsyncIterable<unknown>): Promise<Buffer> {
  return asBuffer(concat(await Array.fromAsync(source, (chunk) => dataOf(chunk))));
}

const text = async (source: AsyncIterable<unknown>): Promise<string> =>
  new TextDecoder().decode(await buffer(source));

export const consumers: object = {
  arrayBuffer: async (source: AsyncIterable<unknown>) => new Uint8Array(await buffer(source)).buffer,
  blob: async (source: AsyncIterable<unknown>) => new Blob([new Uint8Array(await buffer(source))]),
  buffer,
  json: async (source: AsyncIterable<unknown>) => JSON.parse(await text(source)),
  text,
};

export const web: object = Object.fromEntries(
  Object.getOwnPropertyNames(globalThis)
    .filter((name) => /Stream|QueuingStrategy/.test(name))
    .map((name) => [name, Reflect.get(globalThis, name)]),
);

export const promises: object = Stream.promises;
export default Stream;
