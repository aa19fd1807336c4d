import assert from "node:assert/strict";
import { test } from "node:test";

import { Invalid, NotFound, Output, Plugin, image } from "cubby-sdk";
import { TestClient } from "cubby-sdk/testing";
import * as z from "zod";

const call = (options, handler, args) =>
  new TestClient(new Plugin("").tool("it", options, handler)).call("it", args);
const listed = (options) => new Plugin("").tool("it", options, () => {}).registry.tools.list()[0];

test("a value that is no object lies under result", async () => {
  assert.deepEqual((await call({}, () => [1, 2])).structured, { result: [1, 2] });
  assert.deepEqual((await call({}, () => null)).structured, { result: null });
  assert.deepEqual((await call({ output: z.string() }, () => "a")).structured, { result: "a" });
  const output = z.object({ a: z.int() }).nullable();
  assert.deepEqual((await call({ output }, () => ({ a: 1 }))).structured, { result: { a: 1 } });
});

test("references follow a schema that is moved under result", () => {
  const Nest = z.array(z.lazy(() => Nest));
  assert.equal(
    JSON.parse(listed({ output: Nest }).outputSchema).properties.result.items.$ref,
    "#/properties/result",
  );
});

test("an Output has its own content", async () => {
  const content = ["A dot.", image(Uint8Array.of(1), "image/png")];
  const result = await call({ output: z.int() }, () => new Output({ content, structured: 1, isError: true }));
  assert.deepEqual(
    [result.text, result.content[1].tag, result.structured, result.isError],
    ["A dot.", "image", { result: 1 }, true],
  );
});

test("arguments and results are held to their schemas", async () => {
  const input = z.object({ n: z.int().refine(async (n) => n > 0, "too small") });
  await assert.rejects(
    call({ input }, () => {}, { n: 0 }),
    new Invalid("The arguments are not valid: n: too small"),
  );
  await assert.rejects(
    call({ output: z.int() }, () => 0.5),
    /does not fit its output schema/,
  );
});

test("a JSON Schema is served as it is", async () => {
  const input = { $schema: "https://json-schema.org/draft/2020-12/schema", type: "object" };
  assert.deepEqual(JSON.parse(listed({ input }).inputSchema), input);
  assert.deepEqual((await call({ input }, (args) => args, { a: 1 })).structured, { a: 1 });
});

test("only an unexpected exception is logged", async (t) => {
  const { mock } = t.mock.method(console, "error", () => {});
  await assert.rejects(
    call({}, () => Promise.reject(new NotFound("Gone."))),
    new NotFound("Gone."),
  );
  assert.equal(mock.callCount(), 0);
  await assert.rejects(
    call({}, () => null.length),
    /TypeError/,
  );
  assert.equal(mock.callCount(), 1);
});

test("a mistake in a definition is refused at once", () => {
  assert.throws(() => listed({ input: z.string() }), /schema of an object/);
  assert.throws(
    () => listed({ input: { "~standard": { vendor: "other" } } }),
    /other schema can't write itself/,
  );
  assert.throws(() => new Plugin("").tool("a", {}, () => {}).tool("a", {}, () => {}), /defined twice/);
  assert.throws(() => new Plugin("").resource("a://{/b}", { name: "a" }, () => ""), /may hold only/);
});

test("needs are put in the contract's terms", () => {
  const needs = [
    { files: "write" },
    { client: "roots" },
    { net: "a.test" },
    { net: "a.test", credential: { header: "X" } },
  ];
  assert.deepEqual(
    new Plugin("", { needs }).registry.about.needs.map(({ access }) => access),
    [
      { tag: "write-files" },
      { tag: "roots" },
      { tag: "net", val: "a.test" },
      { tag: "credential", val: { net: "a.test", form: { tag: "header", val: "X" }, helpUrl: undefined } },
    ],
  );
});
