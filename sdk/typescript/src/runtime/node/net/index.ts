/** The client's side of `node:net`. */

import { missing } from "../../unsupported.js";
import { isIP, isIPv4, isIPv6 } from "./addresses.js";
import { Socket, connectArguments } from "./socket.js";

const connect = (...args: unknown[]): Socket => new Socket(connectArguments(args)[0]).connect(...args);

export default {
  Socket,
  Stream: Socket,
  connect,
  createConnection: connect,
  createServer: missing("net.createServer", "A plugin can't listen for connections."),
  // A name's addresses are always tried in turn, each for as long as it takes.
  getDefaultAutoSelectFamily: () => true,
  setDefaultAutoSelectFamily(): void {},
  setDefaultAutoSelectFamilyAttemptTimeout(): void {},
  isIP,
  isIPv4,
  isIPv6,
} as object;
