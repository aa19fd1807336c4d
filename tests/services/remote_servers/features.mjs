// What each server of the TypeScript SDK offers, whatever its revision.

import { once } from "node:events";

export const info = { name: "workshop", version: "1.0.0" };
export const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {} };
export const question = {
  message: "Which glaze?",
  requestedSchema: { type: "object", properties: { glaze: { type: "string" } }, required: ["glaze"] },
};

const descriptions = { echo: "Returns its text." };
const waits = { begun: 0, cancelled: 0 };

export const text = (text) => ({ content: [{ type: "text", text }] });

// `call` has what differs between the SDK's releases.
const tools = {
  echo: (given) => text(given.text),
  async count({ to }, call) {
    for (let progress = 1; progress <= to; progress++) await call.report({ progress, total: to });
    return text(`Counted to ${to}.`);
  },
  ask: (_, call) => call.ask(),
  async wait(_, call) {
    waits.begun++;
    await once(call.signal, "abort");
    waits.cancelled++;
    return text("Cancelled.");
  },
  waits: () => text(JSON.stringify(waits)),
  async describe({ description }, call) {
    descriptions.echo = description;
    await call.announceTools();
    return text("Described.");
  },
};

export const handlers = {
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: descriptions[name],
      inputSchema: { type: "object" },
    })),
  }),
  "tools/call": ({ name, arguments: given, _meta }, { notify, ...call }) => {
    const report = (params) =>
      notify({ method: "notifications/progress", params: { ...params, progressToken: _meta.progressToken } });
    return tools[name](given, { ...call, report });
  },
  "resources/list": () => ({ resources: [{ uri: "notes://kiln", name: "kiln" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: "Fire it slowly." }] }),
  "prompts/list": () => ({ prompts: [{ name: "review", arguments: [{ name: "subject", required: true }] }] }),
  "prompts/get": ({ arguments: { subject } }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Review ${subject}.` } }],
  }),
};
