/** The modules that need nothing of the host. */

import assert from "node:assert";
import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { isUtf8 } from "node:buffer";
import { Console } from "node:console";
import diagnostics from "node:diagnostics_channel";
import EventEmitter, { on, once } from "node:events";
import { isBuiltin } from "node:module";
import os from "node:os";
import path from "node:path";
import { performance } from "node:perf_hooks";
import querystring from "node:querystring";
import readline from "node:readline";
import Stream, { PassThrough, Readable, Transform, Writable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import timers from "node:timers/promises";
import url from "node:url";
import util from "node:util";
import { isMainThread } from "node:worker_threads";
import zlib from "node:zlib";

import { type Cases, failure, sequence } from "./cases.ts";

const ENCODINGS = ["utf8", "latin1", "ascii", "hex", "base64", "base64url", "utf16le"] as const;

export const core: Cases = {
  bufferEncodings() {
    const texts = ["", "aä€😀\ud800", "QUJD", "QU JD\nRA==QQ", "-_+/8", "0aFfz1", "abc", "Q"];
    const bytes = Buffer.from([0, 65, 127, 128, 0xc3, 0xa4, 0xff, 0xfb, 0xe2]);
    return ENCODINGS.map((encoding) => [
      texts.map((text) =>
        encoding.startsWith("base") && /[^\0-~]/.test(text) ? 0 : [...Buffer.from(text, encoding)],
      ),
      [bytes.toString(encoding), bytes.toString(encoding, 1, 6), Buffer.byteLength("QUJD", encoding)],
    ]);
  },

  bufferMethods() {
    const target = Buffer.alloc(6, ".");
    const written = [target.write("ä€😀"), target.write("ff", 5, "hex"), target.write("xyz", 0, 1)];
    const view = target.subarray(1, 3);
    return [
      written,
      target,
      view,
      Buffer.isBuffer(view),
      Buffer.concat([view, view]).indexOf(view, 1),
      isUtf8(target),
    ];
  },

  longText() {
    const next = sequence();
    const text = Array.from(
      { length: 40 },
      () => "a".repeat(16380 + next(8)) + ["ä", "€", "😀"][next(3)],
    ).join("");
    const edges = [1, 2, 3].map((short) => `${"a".repeat(16384 - short)}😀😀`);
    return [text, ...edges].map((each) => [Buffer.byteLength(each), Buffer.from(each).toString() === each]);
  },

  stringDecoder() {
    const decoder = new StringDecoder();
    return [...Buffer.from("ä€😀")].map((byte) => decoder.write(Buffer.of(byte)));
  },

  async order() {
    const order: string[] = [];
    await timers.setImmediate();
    await new Promise<void>((resolve) =>
      setTimeout(() => {
        setTimeout(() => resolve(void order.push("timeout")), 20);
        setImmediate(() => order.push("immediate"));
        clearImmediate(setImmediate(() => order.push("cleared")));
        clearTimeout(Number(setTimeout(() => order.push("cleared"))));
        void Promise.resolve().then(
          () => order.push("promise") && process.nextTick(() => order.push("late tick")),
        );
        queueMicrotask(() => order.push("microtask"));
        process.nextTick(() => order.push("tick"));
      }),
    );
    return order;
  },

  timers: async () => [
    await timers.setTimeout(1, "value"),
    await util.promisify(setTimeout)(1, "value"),
    await failure(() => timers.setTimeout(5000, 0, { signal: AbortSignal.timeout(1) })),
    setTimeout(() => {})
      .unref()
      .hasRef(),
  ],

  async localStorage() {
    const storage = new AsyncLocalStorage<number>();
    const look = async (): Promise<unknown[]> => {
      await timers.setTimeout(3 - storage.getStore()!);
      const later = await new Promise((resolve) => process.nextTick(() => resolve(storage.getStore())));
      return [storage.getStore(), later, storage.exit(() => storage.getStore())];
    };
    const bound = storage.run(7, () => AsyncResource.bind(() => storage.getStore()));
    return [await Promise.all([storage.run(1, look), storage.run(2, look)]), storage.getStore(), bound()];
  },

  async events() {
    const emitter = new EventEmitter();
    setImmediate(() => [1, 2].forEach((value) => emitter.emit("a", value)) ?? emitter.emit("end"));
    const first = once(emitter, "a");
    const all = await Array.fromAsync(on(emitter, "a", { close: ["end"] }));
    setImmediate(() => emitter.emit("error", new RangeError()));
    return [await first, all, await failure(() => once(emitter, "b")), emitter.eventNames()];
  },

  async streams() {
    const upper = new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });
    const seen: string[] = [];
    const sink = new WritableStream({ write: (chunk) => void seen.push(String(Buffer.from(chunk))) });
    await pipeline(Readable.from(["a", "b"]), upper, Writable.fromWeb(sink));
    const roundTrip = Readable.fromWeb(Readable.toWeb(Readable.from([Buffer.from("web")])));
    return [seen.join(""), await text(roundTrip), new PassThrough() instanceof Stream];
  },

  lines: () => Array.fromAsync(readline.createInterface(Readable.from(["a\r", "\nb\n\nc", "d\re"]))),

  async compression() {
    const data = "text ".repeat(50_000);
    const packed = zlib.gzipSync(data);
    return [
      zlib.gunzipSync(Buffer.from("H4sIAAAAAAAAA0tMSgYAwkEkNQMAAAA=", "base64")).toString(),
      zlib.inflateSync(zlib.deflateSync(data, { level: 1 })).toString() === data,
      zlib.inflateRawSync(await util.promisify(zlib.deflateRaw)(data)).toString() === data,
      zlib.unzipSync(Buffer.concat([packed, packed])).length,
      (await buffer(Readable.from([data, data]).pipe(zlib.createGzip()).pipe(zlib.createGunzip()))).length,
      await failure(() => zlib.gunzipSync("not packed")),
      await failure(() => zlib.gunzipSync(packed.subarray(0, 100))),
      await failure(() => zlib.gunzipSync(packed, { maxOutputLength: 10 })),
    ];
  },

  util: () => [
    util.format("%s %d %j %o", "a", 1, { b: 2 }, "c", new Map([[1, { d: [1n, Symbol("e")] }]])),
    util.inspect({ a: { b: { c: { d: 1 } } }, when: new Date(0), bytes: Buffer.of(1), set: new Set([/x/]) }),
    [util.isDeepStrictEqual(new Set([1]), new Set([2])), util.isDeepStrictEqual([{ a: NaN }], [{ a: NaN }])],
    [
      util.types.isPromise(Promise.resolve()),
      util.types.isNativeError(new TypeError()),
      util.types.isDate({}),
    ],
    [new Proxy({}, {}), {}].map(util.types.isProxy),
    util.parseArgs({ args: ["-v", "x"], options: { v: { type: "boolean" } }, allowPositionals: true }),
  ],

  assertions: async () => [
    await failure(() => assert(false)),
    await failure(() => assert.deepStrictEqual(new Map([[1, 2]]), new Map([[1, 3]]))),
    await failure(() => assert.deepStrictEqual({ a: 1, b: 2 }, { b: 2, a: 1 })),
  ],

  paths: () => [
    [
      path.join("a", "../b", "c\\d"),
      path.relative("/a/b", "/a/c"),
      path.parse("/a/b.c"),
      path.win32.isAbsolute("C:\\"),
    ],
    [
      url.fileURLToPath("file:///a%20b"),
      url.pathToFileURL("/a b#").href,
      url.parse("http://u:p@h:1/a?b=c", true),
    ],
    [querystring.parse("a=1&a=2&b=%C3%A4+%"), querystring.stringify({ a: [1, 2], b: "ä " })],
  ],

  async channels() {
    const heard: unknown[] = [];
    for (const phase of ["start", "end", "asyncEnd", "error"])
      diagnostics.subscribe(`tracing:t:${phase}`, (trace, name) =>
        heard.push([name, { ...(trace as object) }]),
      );
    return [await diagnostics.tracingChannel("t").tracePromise(async () => 1), heard];
  },

  async console() {
    const sink = new PassThrough();
    const printer = new Console(sink);
    printer.group("a");
    printer.count();
    printer.groupEnd();
    printer.error("%d", 1, { b: "c" });
    return text(sink.end());
  },

  stacks() {
    class Named extends Error {
      constructor() {
        super("why");
        Error.captureStackTrace(this, Named);
      }
    }
    const [holder, { prepareStackTrace }]: [{ stack?: NodeJS.CallSite[] }, ErrorConstructor] = [{}, Error];
    Error.prepareStackTrace = (_, sites) => sites;
    Error.captureStackTrace(holder);
    const [site] = holder.stack!;
    Error.prepareStackTrace = prepareStackTrace;
    const heads = [new TypeError("why"), new Named()].map(({ stack }) => stack!.split("\n")[0]);
    return [heads, site.getFunctionName(), site.isEval(), typeof site.getLineNumber()];
  },

  system: () => [
    [
      os.EOL,
      os.constants.signals.SIGTERM,
      isMainThread,
      isBuiltin("node:fs"),
      process instanceof EventEmitter,
    ],
    [process.hrtime().length, typeof process.hrtime.bigint(), process.memoryUsage().heapUsed > 0],
    performance.measure("m", { start: performance.mark("a", { startTime: 2 }).name, end: 5 }).duration,
  ],
};
