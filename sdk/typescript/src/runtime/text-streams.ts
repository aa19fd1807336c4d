/** `TextDecoderStream` and `TextEncoderStream`. */

import { TextDecoder, encodeUtf8 } from "./encoding.js";

/** A pair of streams that passes on what `convert` makes of each chunk, and of the end. */
class Converter<In, Out extends { length: number }> {
  readonly readable: ReadableStream<Out>;
  readonly writable: WritableStream<In>;

  constructor(convert: (chunk?: In) => Out) {
    const pass = (chunk: In | undefined, controller: TransformStreamDefaultController<Out>): void => {
      const converted = convert(chunk);
      if (converted.length > 0) controller.enqueue(converted);
    };
    const stream = new TransformStream<In, Out>({
      transform: pass,
      flush: (controller) => pass(undefined, controller),
    });
    this.readable = stream.readable;
    this.writable = stream.writable;
  }
}

export class TextDecoderStream extends Converter<Uint8Array, string> {
  readonly encoding: string;

  constructor(...settings: ConstructorParameters<typeof TextDecoder>) {
    const decoder = new TextDecoder(...settings);
    super((chunk) => decoder.decode(chunk, { stream: chunk !== undefined }));
    this.encoding = decoder.encoding;
  }
}

export class TextEncoderStream extends Converter<string, Uint8Array> {
  readonly encoding = "utf-8";

  constructor() {
    let held = "";
    super((chunk) => {
      const text = held + (chunk ?? "");
      // The second half of a surrogate pair may be in the next chunk.
      held = chunk !== undefined && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return encodeUtf8(text.slice(0, text.length - held.length));
    });
  }
}
