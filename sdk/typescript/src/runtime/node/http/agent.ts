/** `Agent`. The host pools the connections, so an agent only holds its options. */

import EventEmitter from "node:events";

/** It is a function, since older packages inherit from it by calling it. */
export function agentFor(protocol: string): (options?: object) => void {
  function Agent(this: object, options: { keepAlive?: boolean; maxSockets?: number } = {}): void {
    const { keepAlive = false, maxSockets = Infinity } = options;
    const defaultPort = protocol === "https:" ? 443 : 80;
    Object.assign(this, { options: { ...options }, keepAlive, maxSockets, protocol, defaultPort });
    Object.assign(this, { requests: {}, sockets: {}, freeSockets: {} });
  }
  Object.setPrototypeOf(Agent.prototype, EventEmitter.prototype);
  Agent.prototype.destroy = (): void => {};
  return Agent;
}
