// What the conformance suite runs as its client: a person who adds the suite's server to cubby,
// signs in when asked to, and then uses the server through cubby.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const { CUBBY, MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT = "{}" } = process.env;
const context = JSON.parse(MCP_CONFORMANCE_CONTEXT);
const folder = mkdtempSync(join(tmpdir(), "cubby-conformance-"));
const home = ["--home", folder];
process.on("exit", () => rmSync(folder, { recursive: true }));

/** Runs a command, and opens each link that it prints. */
async function cubby(...args) {
  const child = spawn(CUBBY, [...home, ...args], { stdio: ["ignore", "inherit", "pipe"] });
  const ended = once(child, "close");
  for await (const line of createInterface(child.stderr)) {
    console.error(line);
    if (line.startsWith("http://")) await fetch(line);
  }
  if ((await ended)[0] !== 0) process.exit(1);
}

function clientFlags() {
  if (scenario === "auth/basic-cimd") return ["--client-id", "https://conformance-test.local/client-metadata.json"];
  if (!context.client_secret) return [];
  execFileSync(CUBBY, [...home, "secret", "set", "client"], { input: context.client_secret });
  return ["--client-id", context.client_id, "--client-secret", "client"];
}

/** Does what a refusal advises, once. */
async function call(client, name, args) {
  const attempt = () => client.callTool({ name: `s_${name}`, arguments: args });
  let result = await attempt();
  if (JSON.stringify(result).includes("cubby account connect s")) {
    await cubby("account", "connect", "s", "--yes");
    result = await attempt();
  }
  console.log(name, JSON.stringify(result));
}

function argumentsFor({ inputSchema }, tools) {
  const focal = tools.find(({ name }) => name === "s_json_schema_2020_12_tool");
  const samples = { number: 2, integer: 2, string: "text", object: focal?.inputSchema };
  const required = inputSchema.required ?? [];
  return Object.fromEntries(required.map((name) => [name, samples[inputSchema.properties[name].type]]));
}

await cubby("add", process.argv.at(-1), "--as", "s", "--yes", ...clientFlags());

const capabilities = { elicitation: { form: { applyDefaults: true } } };
const client = new Client({ name: "conformance", version: "1" }, { capabilities });
client.setRequestHandler(ElicitRequestSchema, () => ({
  action: "accept",
  content: scenario.startsWith("sep-2322") ? { confirmed: true } : {},
}));
await client.connect(new StdioClientTransport({ command: CUBBY, args: [...home, "serve"] }));

const { tools } = await client.listTools();
const own = tools.filter(({ name }) => name.startsWith("s_"));
const calls = context.toolCalls ?? own.map((tool) => ({ name: tool.name.slice(2), arguments: argumentsFor(tool, own) }));
for (const { name, arguments: args } of calls) await call(client, name, args);
for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
await client.close();
