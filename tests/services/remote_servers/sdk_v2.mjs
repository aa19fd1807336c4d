// A server on version 2 of the TypeScript SDK, which speaks only 2026-07-28. `sdk_v2.mjs PORT`

import { getRequestListener } from "@hono/node-server";
import { Server, acceptedContent, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { capabilities, handlers, info, question, text } from "./features.mjs";
import { listen } from "./listen.mjs";

function newServer() {
  const server = new Server(info, { capabilities });
  for (const [method, handler] of Object.entries(handlers)) {
    server.setRequestHandler(method, ({ params }, { mcpReq: { signal, notify, inputResponses, _meta } }) => {
      function ask() {
        const answer = acceptedContent(inputResponses, "glaze");
        return answer ? text(answer.glaze) : inputRequired({ inputRequests: { glaze: inputRequired.elicit(question) } });
      }
      return handler({ ...params, _meta }, { signal, notify, ask, announceTools: () => endpoint.notify.toolsChanged() });
    });
  }
  return server;
}

const endpoint = createMcpHandler(newServer, { legacy: "reject" });
listen(getRequestListener((request) => endpoint.fetch(request)));
