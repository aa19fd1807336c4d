// A visit by the official TypeScript SDK. Reads where to go from stdin, and prints what it saw.

import { copyFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { endpoint, mode, drop } = await json(process.stdin);

function transport({ transport, command, args, url, headers }) {
  if (transport === "stdio") return new StdioClientTransport({ command, args });
  const Transport = transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(url), { requestInit: { headers } });
}

const relisted = Promise.withResolvers();
function onChanged(error, tools) {
  if (error) relisted.reject(error);
  // The plugins that were there at the start may be announced too.
  else if (tools.some((tool) => tool.name === "echo_echo")) relisted.resolve(tools);
}
const client = new Client(
  { name: "typescript", version: "1" },
  {
    capabilities: { elicitation: { form: {} }, sampling: {}, roots: {} },
    listChanged: { tools: { onChanged } },
    versionNegotiation: { mode },
  },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Ada" } }));
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///a" }] }));
client.setRequestHandler("sampling/createMessage", () => ({
  role: "assistant",
  content: { type: "text", text: "Hello!" },
  model: "none",
}));

const names = (tools) => tools.map((tool) => tool.name);
const call = (name, args, options) => client.callTool({ name, arguments: args }, options);

await client.connect(transport(endpoint));
const seen = { revision: client.getNegotiatedProtocolVersion(), progress: [] };

seen.before = names((await client.listTools()).tools);
seen.growth = await call("finance_compound_interest", { principal: 1000, rate: 10, years: 2 });
seen.answered = await call("test_input_required_result_multiple_inputs");
seen.read = await client.readResource({ uri: "test://template/7/data" });
await call("test_tool_with_progress", {}, { onprogress: ({ progress }) => seen.progress.push(progress) });

copyFileSync(drop.from, drop.to);
seen.after = names(await relisted.promise);
seen.echo = await call("echo_echo", { text: "grüße 🦀" });

await client.close();
console.log(JSON.stringify(seen));
