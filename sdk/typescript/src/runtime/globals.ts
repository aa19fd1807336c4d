/** The globals that the engine lacks, or that the snapshot would spoil. */

import "./promise.js";
import "./intl/index.js";
import "./stack-trace.js";
import { AbortController, AbortSignal } from "./abort.js";
import { Blob, File } from "./blob.js";
import { console } from "./console.js";
import { TextDecoder, TextEncoder } from "./encoding.js";
import { CustomEvent, Event, EventTarget, MessageEvent } from "./event-target.js";
import { fetch } from "./fetch.js";
import { FormData } from "./form-data.js";
import { Request, Response } from "./messages.js";
import { performance } from "./performance.js";
import { crypto, process, random } from "./system.js";
import { TextDecoderStream, TextEncoderStream } from "./text-streams.js";
import { clearTimeout, setImmediate, setInterval, setTimeout } from "./timers.js";

Math.random = random;

const classes = {
  AbortController,
  AbortSignal,
  Blob,
  CustomEvent,
  Event,
  EventTarget,
  File,
  FormData,
  MessageEvent,
  Request,
  Response,
  TextDecoder,
  TextDecoderStream,
  TextEncoder,
  TextEncoderStream,
};

// Packages tell these apart by their names, which the bundler may have changed.
for (const [value, constructor] of Object.entries(classes)) {
  Object.defineProperty(constructor, "name", { value });
  Object.defineProperty(constructor.prototype, Symbol.toStringTag, { value, configurable: true });
}

Object.assign(globalThis, classes, {
  clearImmediate: clearTimeout,
  clearInterval: clearTimeout,
  clearTimeout,
  console,
  crypto,
  fetch,
  global: globalThis,
  performance,
  process,
  self: globalThis,
  setImmediate,
  setInterval,
  setTimeout,
});
