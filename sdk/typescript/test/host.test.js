import assert from "node:assert/strict";
import { test } from "node:test";

import { Failed, Plugin, ask, context, state } from "cubby-sdk";
import { TestClient } from "cubby-sdk/testing";
import * as z from "zod";

const clientOf = (handler, options, effect) =>
  new TestClient(new Plugin("").tool("it", { effect }, handler), options);
const Form = z.object({ name: z.string() });

test("questions that are awaited together share a round, and no catch sees them", async () => {
  const answers = {
    who: { action: "accept", content: { name: "Ada" } },
    idea: { content: [{ text: "Bo" }, { text: "ats" }] },
    roots: { roots: [] },
  };
  const client = clientOf(
    async () => {
      const { name } = await ask.elicit("who", "Who?", Form).catch(() => ({ name: "caught" }));
      context.resumeWith("second");
      return [
        name,
        ...(await Promise.all([ask.sample("idea", "Go.", 5), ask.roots("roots")])),
        context.resumed(),
      ];
    },
    { answers },
  );
  assert.deepEqual((await client.call("it")).structured.result, ["Ada", "Boats", [], "second"]);
  assert.deepEqual(client.rounds, [["who"], ["idea", "roots"]]);
});

test("a refusal or a wrong answer is an error", async () => {
  const reply = (who) => clientOf(() => ask.elicit("who", "Who?", Form), { answers: { who } }).call("it");
  await assert.rejects(reply({ action: "decline" }), /declined/);
  await assert.rejects(reply({ action: "accept" }), /`who` can't be used: name/);
});

test("a call can start again as a task", async () => {
  const client = clientOf(async () => {
    context.log("info", `task: ${context.inTask()}`);
    await context.requireTask();
  });
  await client.call("it");
  assert.deepEqual(
    client.events.map(({ message }) => message),
    ["task: false", "task: true"],
  );
});

test("a transaction runs again after a conflict, and writes nothing if it throws", async () => {
  await clientOf(() => {
    const seen = [];
    state.transaction((transaction) => {
      seen.push(transaction.get("n"));
      if (seen.length === 1) state.set("n", 5);
      transaction.set("n", transaction.get("n") + 1);
    });
    assert.deepEqual([seen, state.get("n")], [[undefined, 5], 6]);
    const fail = (transaction) => {
      transaction.remove("n");
      throw new Failed("No.");
    };
    assert.throws(() => state.transaction(fail), /No\./);
    assert.throws(() => state.transaction(async (transaction) => transaction.remove("n")), /can't be async/);
    assert.equal(state.get("n"), 6);
  }).call("it");
});

test("a scan goes through every page", async () => {
  const keys = Array.from({ length: 1200 }, (_, n) => `a/${1000 + n}`);
  const { structured } = await clientOf(() => {
    for (const key of [...keys, "b"]) state.set(key, key);
    return Array.from(state.scan("a/", keys[0]), ([, value]) => value);
  }).call("it");
  assert.deepEqual(structured.result, keys.slice(1));
});

test("a tool that reads can't write", async () => {
  await assert.rejects(clientOf(() => state.set("a", 1), {}, "reads").call("it"), /may only read/);
});
