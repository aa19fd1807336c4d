/** Headers as `node:http` checks and presents them. */

import { coded } from "../errors.js";

/** Of these, Node keeps only the first. */
const SINGLE =
  /^(age|authorization|content-(length|type)|etag|expires|from|host|last-modified|location|referer|retry-after|server|user-agent)$/;

export function validateHeaderName(name: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw coded(
      new TypeError(`Header name must be a valid HTTP token ["${name}"]`),
      "ERR_INVALID_HTTP_TOKEN",
    );
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined)
    throw coded(
      new TypeError(`Invalid value "undefined" for header "${name}"`),
      "ERR_HTTP_INVALID_HEADER_VALUE",
    );
  if (/[^\t -~\x80-\xff]/.test(String(value)))
    throw coded(new TypeError(`Invalid character in header content ["${name}"]`), "ERR_INVALID_CHAR");
}

export function distinct(headers: [string, string][]): Record<string, string[]> {
  const values: Record<string, string[]> = Object.create(null);
  for (const [name, value] of headers) (values[name] ??= []).push(value);
  return values;
}

export function joined(headers: [string, string][]): Record<string, string | string[]> {
  const join = (name: string, values: string[]): string | string[] =>
    name === "set-cookie" ? values : SINGLE.test(name) ? values[0] : values.join(", ");
  return Object.fromEntries(
    Object.entries(distinct(headers)).map(([name, values]) => [name, join(name, values)]),
  );
}
