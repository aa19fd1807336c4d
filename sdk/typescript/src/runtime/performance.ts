/** `performance`, with marks and measures. */

import { milliseconds } from "./clock.js";

interface Entry {
  name: string;
  entryType: "mark" | "measure";
  startTime: number;
  duration: number;
  detail: unknown;
}
type Moment = string | number;
type Span = { start?: Moment; end?: Moment; duration?: number; detail?: unknown };

let entries: Entry[] = [];
let timeOrigin: number | undefined;

function record(entry: Entry): Entry {
  entries.push(entry);
  return entry;
}

function timeOf(moment: Moment): number {
  if (typeof moment === "number") return moment;
  const mark = entries.findLast(({ name, entryType }) => entryType === "mark" && name === moment);
  if (!mark) throw new DOMException(`The "${moment}" performance mark has not been set`, "SyntaxError");
  return mark.startTime;
}

function matches(entry: Entry, type?: string, name?: string): boolean {
  return (type ?? entry.entryType) === entry.entryType && (name ?? entry.name) === entry.name;
}

export const performance = {
  now: milliseconds,

  get timeOrigin(): number {
    return (timeOrigin ??= Date.now() - milliseconds());
  },

  mark: (name: string, { startTime = milliseconds(), detail = null } = {}): Entry =>
    record({ name, entryType: "mark", startTime, duration: 0, detail }),

  measure(name: string, from?: string | Span, to?: string): Entry {
    const {
      start,
      end,
      duration,
      detail = null,
    }: Span = typeof from === "object" ? from : { start: from, end: to };
    const endTime = timeOf(
      end ?? (start !== undefined && duration ? timeOf(start) + duration : milliseconds()),
    );
    const startTime = timeOf(start ?? (duration ? endTime - duration : 0));
    return record({ name, entryType: "measure", startTime, duration: endTime - startTime, detail });
  },

  getEntries: (): Entry[] => [...entries],
  getEntriesByType: (type: string): Entry[] => entries.filter((entry) => matches(entry, type)),
  getEntriesByName: (name: string, type?: string): Entry[] =>
    entries.filter((entry) => matches(entry, type, name)),
  clearMarks: (name?: string): void =>
    void (entries = entries.filter((entry) => !matches(entry, "mark", name))),
  clearMeasures: (name?: string): void =>
    void (entries = entries.filter((entry) => !matches(entry, "measure", name))),
};
