/** The client's side of `node:tls`. */

import { missing, unsupported } from "../../unsupported.js";
import type { Connection } from "./connection.js";
import { type ConnectOptions, Socket, connectArguments } from "./socket.js";
import { checkTlsOptions } from "./tls-options.js";

interface TlsOptions extends ConnectOptions {
  servername?: string;
  socket?: Socket;
}

/** The host does not tell the certificate or the cipher. Packages test for those methods, so they are absent. */
class TLSSocket extends Socket {
  readonly encrypted = true;
  /** The host offers no protocols. */
  readonly alpnProtocol = false;
  authorized = false;
  servername: string | undefined;

  static connect(...args: unknown[]): TLSSocket {
    const [options, listener] = connectArguments<TlsOptions>(args);
    const { socket: plain, servername, host } = options;
    checkTlsOptions("tls.connect", options);
    if (plain && !(plain instanceof Socket)) throw unsupported("TLS over a stream that is no socket");
    const secure = new TLSSocket(options);
    secure.servername = servername || host;
    if (listener) secure.once("secureConnect", listener);
    if (!plain) return secure.connect(options);
    // The two stand for one connection, and so end together.
    secure.once("close", () => plain.destroy());
    plain.once("close", () => secure.destroy(plain.errored ?? undefined));
    secure.adopt(secure.takeFrom(plain));
    return secure;
  }

  /** The host does not say, and a new session is the one that asks more of the caller. */
  isSessionReused(): boolean {
    return false;
  }

  protected override adopt(opening: Promise<Connection>): void {
    const securing = opening.then(async (connection) => {
      try {
        await connection.secure((this.servername ??= this.hostname), this.stop.signal);
      } catch (error) {
        connection.close();
        throw error;
      }
      this.authorized = true;
      return connection;
    });
    super.adopt(securing, ["connect", "ready", "secureConnect", "secure"]);
  }
}

export default {
  TLSSocket,
  connect: TLSSocket.connect,
  // Whatever a context could hold is refused, so it is empty.
  createSecureContext: (options = {}) => (checkTlsOptions("tls.createSecureContext", options), {}),
  createServer: missing("tls.createServer", "A plugin can't listen for connections."),
} as object;
