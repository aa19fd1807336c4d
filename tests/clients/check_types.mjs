// Checks a server's messages with the official TypeScript types of their revision, and prints the
// faults. Of 2026-07-28 it knows the tasks extension; test_types.py checks the rest.

import { json } from "node:stream/consumers";

const TYPES = {
  "2024-11-05": "sdk-2024-11-05/types.js",
  "2025-03-26": "sdk-2025-03-26/types.js",
  "2025-06-18": "sdk-2025-06-18/types.js",
  "2025-11-25": "@modelcontextprotocol/sdk/types.js",
  "2026-07-28": "@modelcontextprotocol/ext-tasks/core/v2",
};

const RESULTS = {
  "completion/complete": "Complete",
  initialize: "Initialize",
  "logging/setLevel": "Empty",
  ping: "Empty",
  "prompts/get": "GetPrompt",
  "prompts/list": "ListPrompts",
  "resources/list": "ListResources",
  "resources/read": "ReadResource",
  "resources/subscribe": "Empty",
  "resources/templates/list": "ListResourceTemplates",
  "tasks/cancel": "CancelTask",
  "tasks/get": "GetTask",
  "tasks/result": "CallTool",
  "tasks/update": "UpdateTask",
  "tools/call": "CallTool",
  "tools/list": "ListTools",
};

/** Fields whose insides MCP leaves open. */
const OPEN = new Set(["_meta", "inputSchema", "outputSchema", "structuredContent"]);

const { revision, heard } = await json(process.stdin);
const types = await import(TYPES[revision]);
const isExtension = revision === "2026-07-28";
if (!isExtension && types.LATEST_PROTOCOL_VERSION !== revision) {
  throw new Error(`${TYPES[revision]} is of ${types.LATEST_PROTOCOL_VERSION}`);
}

/** The schemas let unknown fields pass, but a client should get only what its revision knows. */
function unknownFields(schema, value, path) {
  if (typeof value !== "object" || value === null) return [];
  if (schema.element) {
    return Object.entries(value).flatMap(([key, item]) => unknownFields(schema.element, item, `${path}.${key}`));
  }
  if (schema.unwrap) return unknownFields(schema.unwrap(), value, path);
  if (schema.options) {
    const fitting = schema.options.filter((option) => option.safeParse(value).success);
    return fitting.map((option) => unknownFields(option, value, path)).sort((a, b) => a.length - b.length)[0];
  }
  if (Object.keys(schema.shape ?? {}).length === 0) return [];
  return Object.entries(value).flatMap(([key, field]) => {
    if (!(key in schema.shape)) return [`${path}.${key} is unknown`];
    return OPEN.has(key) ? [] : unknownFields(schema.shape[key], field, `${path}.${key}`);
  });
}

function check(name, value, { closed = true } = {}) {
  const schema = types[name + (isExtension ? "V2Schema" : "Schema")];
  const { error } = schema.safeParse(value);
  if (error) return [`${name}: ${error.message}`];
  return closed ? unknownFields(schema, value, name) : [];
}

function faults({ method, message }) {
  const { result, params } = message;
  // The specification has this field, but that release of the SDK does not name it.
  if (revision === "2025-03-26" && method === "notifications/progress") delete params.message;
  const found = isExtension ? [] : check("JSONRPCMessage", message, { closed: false });
  if (message.method) {
    found.push(...check("id" in message ? "ServerRequest" : "ServerNotification", { method, params }));
  } else if (result) {
    const createsTask = method === "tools/call" && (result.task || result.taskId);
    found.push(...check(`${createsTask ? "CreateTask" : RESULTS[method]}Result`, result));
  }
  return found;
}

console.log(JSON.stringify(heard.flatMap(faults)));
