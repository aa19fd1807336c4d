/** The web's globals. */

import { type Cases, failure } from "./cases.ts";

export const web: Cases = {
  eventTarget() {
    const [target, heard] = [new EventTarget(), [] as unknown[]];
    target.addEventListener("a", (event) => heard.push((event as CustomEvent).detail), { once: true });
    target.addEventListener("a", {
      handleEvent: (event) => (event.preventDefault(), event.stopImmediatePropagation()),
    });
    target.addEventListener("a", () => heard.push("stopped"));
    const results = [true, false].map((cancelable) =>
      target.dispatchEvent(new CustomEvent("a", { detail: 1, cancelable })),
    );
    return [heard, results, AbortSignal.abort() instanceof EventTarget, String(AbortSignal.abort())];
  },

  async blobs() {
    const blob = new Blob(["ä", Uint8Array.of(65), new Blob(["z"])], { type: "Text/Plain" });
    const response = new Response(blob);
    return [
      blob.size,
      blob.type,
      await blob.slice(2).text(),
      [...response.headers],
      (await response.blob()).size,
    ];
  },

  async forms() {
    const form = new FormData();
    form.append("a", "1");
    form.append('b"', new Blob(["x\n"], { type: "text/csv" }), "b.csv");
    form.append("a", "2");
    form.set("a", "3\n4");
    const response = new Response(form);
    const boundary = response.headers.get("content-type")!.split("=")[1];
    return [[...form.keys()], (await response.text()).replaceAll(boundary, "B").trimEnd()];
  },

  async encodings() {
    const stream = ReadableStream.from(["a\ud83d", "\ude00"]).pipeThrough(new TextEncoderStream());
    const room = new Uint8Array(4);
    return [
      (await Array.fromAsync(stream.pipeThrough(new TextDecoderStream()))).join(""),
      new TextDecoder("utf-16le").decode(Uint8Array.of(0xff, 0xfe, 0x3d, 0xd8, 0, 0xde, 65)),
      new TextDecoder("utf-16be").decode(Uint8Array.of(0x20, 0xac, 0xd8, 0x3d), { stream: true }),
      new TextDecoder("latin1").decode(Uint8Array.of(0xe4, 65)),
      new TextEncoder().encodeInto("aä€", room),
      await failure(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff))).then(
        (code) => code !== "none",
      ),
    ];
  },

  dataUrls: () =>
    Promise.all(
      ["data:,a%20%C3%A4#b", "data:text/csv;base64,QUJD", "data:;charset=utf-8,ä"].map(async (url) => {
        const response = await fetch(url);
        return [response.headers.get("content-type"), await response.text()];
      }),
    ),

  channel() {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage({ a: 1 });
    return new Promise((resolve) => port2.on("message", resolve)).finally(() => port1.close());
  },
};
