/** `node:net`, `node:tls` and `node:dns`. */

import dns from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import tls from "node:tls";

import { type Cases, failure } from "./cases.ts";

const host = "localhost";

export const sockets: Cases = {
  addresses: () =>
    ["1.2.3.4", "1.2.3.04", "::1", "::ffff:1.2.3.4", "fe80::1%eth0", "1::2::3", "a.b", ""].map(net.isIP),

  lookup: () => dns.lookup(host, 4),

  async events({ echo }) {
    const [socket, heard] = [net.connect(echo, host), [] as unknown[]];
    for (const event of ["connect", "ready", "data", "end", "close"])
      socket.on(event, (value) => heard.push([event, String(value)]));
    socket.setNoDelay().setKeepAlive(true).end("line\n");
    await once(socket, "close");
    return [heard, socket.bytesRead, socket.bytesWritten];
  },

  async megabytes({ echo }) {
    const socket = net.connect({ host, port: echo });
    const [echoed] = await Promise.all([text(socket), socket.end(`${"a".repeat(3_000_000)}\n`)]);
    return [echoed.length, echoed.slice(-3)];
  },

  async secure({ secureEcho }) {
    const socket = tls.connect(secureEcho, host);
    socket.write("line\n");
    const [line] = await once(socket, "data");
    await once(socket.end(), "close");
    return [String(line), socket.authorized];
  },

  async upgrade({ echo }) {
    const plain = new net.Socket().connect(echo, host, () => plain.write("!"));
    await once(plain, "data");
    const socket = tls.connect({ socket: plain, servername: host });
    socket.write("line\n");
    const [line] = await once(socket, "data");
    await Promise.all([once(plain, "close"), socket.end()]);
    return String(line);
  },

  async failures({ echo, secureEcho, closed }) {
    const idle = net.connect(echo, host).setTimeout(20);
    await once(idle, "timeout");
    await once(idle.destroy(), "close");
    await once(net.connect(echo, host).destroy(), "close");
    const misnamed = tls.connect({ host, port: secureEcho, servername: "other.test" });
    return [
      (await failure(() => once(misnamed, "secureConnect"))) !== "none",
      await failure(() => once(net.connect(closed, "127.0.0.1"), "connect")),
      await failure(() => net.connect(70_000)),
    ];
  },
};
