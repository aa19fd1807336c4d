import assert from "node:assert/strict";
import { test } from "node:test";

import { TestClient } from "cubby-sdk/testing";

import plugin from "../src/plugin.ts";

test("greets by name", async () => {
  const { text } = await new TestClient(plugin).call("greet", { name: "world" });
  assert.equal(text, "Hello, world!");
});
