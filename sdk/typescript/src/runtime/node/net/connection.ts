/** A TCP connection over `wasi:sockets`, which `wasi:tls` can secure. */

import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";
import { instanceNetwork } from "wasi:sockets/instance-network@0.2.12";
import type { IpAddress } from "wasi:sockets/ip-name-lookup@0.2.12";
import { type SocketAddress, type TcpSocket, createTcpSocket } from "wasi:sockets/tcp-create-socket@0.2.12";
import { type ClientConnection, ClientHandshake } from "wasi:tls/types@0.2.0-draft";

import { payload } from "../../../wit.js";
import { ready } from "../../loop.js";
import { coded } from "../errors.js";
import { addressText } from "./addresses.js";
import { failure, lookUp } from "./lookup.js";

export class Connection {
  readonly socket: TcpSocket;
  readonly remote: SocketAddress;
  /** Absent during a handshake, which has taken them. */
  streams: [InputStream, OutputStream] | undefined;
  #tls: ClientConnection | undefined;
  #handshake: Disposable | undefined;

  private constructor(socket: TcpSocket, remote: SocketAddress) {
    this.socket = socket;
    this.remote = remote;
    this.streams = socket.finishConnect();
  }

  /** Tries each address of `host` in turn. */
  static async open(host: string, port: number, signal: AbortSignal): Promise<Connection> {
    let last: unknown = failure("name-unresolvable", "getaddrinfo", host);
    for (const address of await lookUp(host, signal)) {
      try {
        return await Connection.#connect(address, port, signal);
      } catch (error) {
        const text = addressText(address.val);
        last = failure(payload(error), "connect", `${text}:${port}`, { address: text, port });
      }
    }
    throw last;
  }

  static async #connect({ tag, val }: IpAddress, port: number, signal: AbortSignal): Promise<Connection> {
    const remote = { tag, val: { port, address: val, flowInfo: 0, scopeId: 0 } };
    using network = instanceNetwork();
    const socket = createTcpSocket(tag);
    try {
      socket.startConnect(network, remote);
      await ready(socket.subscribe(), signal);
      return new Connection(socket, remote);
    } catch (error) {
      socket[Symbol.dispose]();
      throw error;
    }
  }

  async secure(serverName: string, signal: AbortSignal): Promise<void> {
    const handshake = ClientHandshake.finish(new ClientHandshake(serverName, ...this.streams!));
    [this.#handshake, this.streams] = [handshake, undefined];
    await ready(handshake.subscribe(), signal);
    signal.throwIfAborted();
    const outcome = handshake.get().val;
    if (outcome.tag === "err") {
      using cause = outcome.val;
      throw coded(new Error(`TLS with ${serverName} failed: ${cause.toDebugString()}`), "EPROTO");
    }
    [this.#tls, ...this.streams] = outcome.val;
  }

  endOutput(): void {
    if (this.#tls) this.#tls.closeOutput();
    else this.socket.shutdown("send");
  }

  /** Nothing may be waiting on it. */
  close(): void {
    for (const resource of [...(this.streams ?? []), this.#tls, this.#handshake, this.socket])
      resource?.[Symbol.dispose]();
  }
}
