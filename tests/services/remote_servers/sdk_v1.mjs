// A server on version 1 of the TypeScript SDK. `sdk_v1.mjs PACKAGE sessions|json|sse PORT`

import { randomUUID } from "node:crypto";
import { capabilities, handlers, info, question, text } from "./features.mjs";
import { listen } from "./listen.mjs";

const [sdk, kind] = process.argv.slice(2);
const { Server } = await import(`${sdk}/server/index.js`);
const types = await import(`${sdk}/types.js`);
const transports = await import(`${sdk}/server/${kind === "sse" ? "sse" : "streamableHttp"}.js`);

const schemas = {
  "tools/list": types.ListToolsRequestSchema,
  "tools/call": types.CallToolRequestSchema,
  "resources/list": types.ListResourcesRequestSchema,
  "resources/read": types.ReadResourceRequestSchema,
  "prompts/list": types.ListPromptsRequestSchema,
  "prompts/get": types.GetPromptRequestSchema,
};
const sessions = new Map();

async function serve(transport) {
  const server = new Server(info, { capabilities });
  for (const [method, handler] of Object.entries(handlers)) {
    server.setRequestHandler(schemas[method], ({ params }, { signal, sendNotification, sendRequest }) => {
      // The oldest release has one stream, and so no way to tie a message to a request.
      const notify = sendNotification ?? ((message) => server.notification(message));
      async function ask() {
        const answer = await sendRequest({ method: "elicitation/create", params: question }, types.ElicitResultSchema);
        return text(answer.content.glaze);
      }
      return handler(params, { signal, notify, ask, announceTools: () => server.sendToolListChanged() });
    });
  }
  await server.connect(transport);
  return transport;
}

const kinds = {
  async sessions(request, response) {
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      (await serve(
        new transports.StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (id) => sessions.set(id, transport),
        }),
      ));
    await transport.handleRequest(request, response);
  },
  async json(request, response) {
    if (request.method !== "POST") return response.writeHead(405).end();
    const transport = await serve(new transports.StreamableHTTPServerTransport({ enableJsonResponse: true }));
    await transport.handleRequest(request, response);
  },
  async sse(request, response) {
    if (request.method === "GET") {
      const transport = new transports.SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return serve(transport);
    }
    const transport = sessions.get(request.url.split("sessionId=")[1]);
    return transport ? transport.handlePostMessage(request, response) : response.writeHead(404).end();
  },
};

listen(kinds[kind]);
