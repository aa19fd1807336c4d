/** The engine's local time is UTC. If `TZ` names another zone, whatever depends on local time throws. */

import { noteEffect } from "./snapshot.js";
import { variable } from "./system.js";
import { replace, unsupported } from "./unsupported.js";

const UTC = /^:?(Etc\/)?(UTC|UCT|GMT|Universal|Zulu|Greenwich)([+-]?0)?$/i;
/** A date that means the same in every zone: it has an offset, or is an ISO date with no time. */
const ABSOLUTE = /^([+-]\d\d)?\d{4}(-\d\d){0,2}$|:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$|\b(GMT|UTC?)\b/i;
const FIELDS = ["FullYear", "Year", "Month", "Date", "Hours", "Minutes", "Seconds"];
const LOCAL = [
  ...FIELDS.flatMap((field) => [`get${field}`, `set${field}`]),
  ...["getDay", "getTimezoneOffset", "toString", "toDateString", "toTimeString"],
];

export function isUtc(zone: string): boolean {
  return UTC.test(zone);
}

export function requireUtc(caller: string): void {
  const zone = variable("TZ");
  if (zone && !isUtc(zone)) throw unsupported(`${caller} with TZ=${zone}`, "Local time can only be UTC.");
}

function requireAbsolute(caller: string, date: unknown): void {
  if (typeof date === "string" && !ABSOLUTE.test(date)) requireUtc(caller);
}

for (const name of LOCAL) {
  replace(
    Date.prototype as unknown as Record<string, (...args: unknown[]) => unknown>,
    name,
    (original) =>
      function (this: Date, ...args: unknown[]) {
        requireUtc(`Date.prototype.${name}`);
        return original.apply(this, args);
      },
  );
}

replace(Date, "parse", (parse) => (text: string) => {
  requireAbsolute("Date.parse of a local time", String(text));
  return parse(text);
});

replace(Date, "now", (now) => () => {
  noteEffect("clock", "The clock is read");
  return now();
});

globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  apply(original) {
    requireUtc("Date()");
    noteEffect("clock", "The clock is read");
    return original();
  },
  construct(original, args, target) {
    if (args.length === 0) noteEffect("clock", "The clock is read");
    else if (args.length > 1) requireUtc("new Date of a local time");
    else requireAbsolute("new Date of a local time", args[0]);
    return Reflect.construct(original, args, target);
  },
});
