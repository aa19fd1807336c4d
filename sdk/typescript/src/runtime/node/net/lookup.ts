/** Names to addresses, over `wasi:sockets`. */

import { instanceNetwork } from "wasi:sockets/instance-network@0.2.12";
import { type IpAddress, resolveAddresses } from "wasi:sockets/ip-name-lookup@0.2.12";

import { payload } from "../../../wit.js";
import { ready } from "../../loop.js";
import { noteEffect } from "../../snapshot.js";
import { coded } from "../errors.js";

/** Node's codes for WASI's failures. */
const CODES: Record<string, string> = {
  "access-denied": "EACCES",
  "connection-aborted": "ECONNABORTED",
  "connection-refused": "ECONNREFUSED",
  "connection-reset": "ECONNRESET",
  "invalid-argument": "EINVAL",
  "name-unresolvable": "ENOTFOUND",
  "new-socket-limit": "EMFILE",
  "permanent-resolver-failure": "ENOTFOUND",
  "remote-unreachable": "EHOSTUNREACH",
  "temporary-resolver-failure": "EAI_AGAIN",
  timeout: "ETIMEDOUT",
};

export function failure(reason: string, syscall: string, target: string, fields?: object): Error {
  const code = CODES[reason] ?? "EIO";
  return coded(new Error(`${syscall} ${code} ${target}`), code, { syscall, ...fields });
}

export async function lookUp(hostname: string, signal?: AbortSignal): Promise<IpAddress[]> {
  noteEffect("network", "A name is looked up");
  try {
    using network = instanceNetwork();
    using answers = resolveAddresses(network, hostname);
    await ready(answers.subscribe(), signal);
    const addresses = [];
    for (let address; (address = answers.resolveNextAddress());) addresses.push(address);
    return addresses;
  } catch (error) {
    throw failure(payload(error), "getaddrinfo", hostname, { hostname });
  }
}
