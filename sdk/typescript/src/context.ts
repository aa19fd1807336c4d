/** The request being served. */

import { current } from "./request.js";
import type { Folder, Level, Listing } from "./wit.js";

/** The id that the audit log has for this request. */
export function requestId(): string {
  return current().host.context.requestId();
}

/** A stable id of the authenticated caller. A local connection has none. */
export function subject(): string | undefined {
  return current().host.context.subject() ?? undefined;
}

/** The client's MCP capabilities, less those that this plugin is not granted. */
export function clientCapabilities(): Record<string, unknown> {
  return JSON.parse(current().host.context.clientCapabilities());
}

/** The request's `_meta`, less the protocol's own keys. */
export function meta(): Record<string, unknown> {
  return JSON.parse(current().host.context.meta() ?? "{}");
}

export function inTask(): boolean {
  return current().host.context.inTask();
}

/** Unless this call is a task already, has the host start it again as one. */
export async function requireTask(): Promise<void> {
  if (!inTask()) await current().stop({ tag: "needs-task" });
}

/** What this call may read and write. */
export function folders(): Folder[] {
  return current().host.context.folders();
}

/** If this round ends in a question, the next finds `state` in {@link resumed}. */
export function resumeWith(state: string): void {
  current().resumeWith = state;
}

export function resumed(): string | undefined {
  return current().host.context.resumed() ?? undefined;
}

export function progress(done: number, total?: number, message?: string): void {
  current().host.context.progress(done, total, message?.toWellFormed());
}

/** Sends a message to the client's log. */
export function log(level: Level, message: string): void {
  current().host.context.log(level, message.toWellFormed());
}

/** Tells this caller's subscribers that one of the plugin's resources changed. */
export function resourceUpdated(uri: string): void {
  current().host.context.resourceUpdated(uri);
}

/** Has the host make this list again and tell its clients. */
export function listChanged(which: Listing): void {
  current().host.context.listChanged(which);
}
