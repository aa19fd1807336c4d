/** `Intl.PluralRules`, `Intl.ListFormat` and `Intl.RelativeTimeFormat`. */

import { Localized } from "./locale.js";
import { NumberFormat } from "./numbers.js";

const digitsOf = (value: number): string => new NumberFormat("en").format(Math.abs(value));

export class PluralRules extends Localized<Intl.PluralRulesOptions> {
  constructor(locales?: unknown, options?: Intl.PluralRulesOptions) {
    super("Intl.PluralRules", locales, options, { type: ["cardinal", "ordinal"] });
  }

  select(value: number): string {
    const digits = digitsOf(value);
    if (this.options.type !== "ordinal") return digits === "1" ? "one" : "other";
    return (!/\.|1.$/.test(digits) && { 1: "one", 2: "two", 3: "few" }[digits.slice(-1)]) || "other";
  }
}

export class ListFormat extends Localized<Intl.ListFormatOptions> {
  constructor(locales?: unknown, options?: Intl.ListFormatOptions) {
    super("Intl.ListFormat", locales, options, {
      type: ["conjunction", "disjunction"],
      style: ["long", "short"],
    });
  }

  format(list: Iterable<string>): string {
    const [items, { type, style }] = [[...list], this.options];
    const word = type === "disjunction" ? "or" : style === "short" ? "&" : "and";
    return items.length < 3
      ? items.join(` ${word} `)
      : `${items.slice(0, -1).join(", ")}, ${word} ${items.at(-1)}`;
  }
}

/** What -1, 0 and 1 of a unit are called. */
function namesOf(unit: string): (string | undefined)[] {
  if (unit === "second") return [undefined, "now"];
  if (unit === "minute" || unit === "hour") return [undefined, `this ${unit}`];
  if (unit === "day") return ["yesterday", "today", "tomorrow"];
  if (/^(week|month|quarter|year)$/.test(unit)) return [`last ${unit}`, `this ${unit}`, `next ${unit}`];
  throw new RangeError(`${unit} is not a unit of time.`);
}

export class RelativeTimeFormat extends Localized<Intl.RelativeTimeFormatOptions> {
  constructor(locales?: unknown, options?: Intl.RelativeTimeFormatOptions) {
    super("Intl.RelativeTimeFormat", locales, options, { numeric: ["always", "auto"], style: ["long"] });
  }

  format(value: number, units: string): string {
    const [unit, digits] = [units.replace(/s$/, ""), digitsOf(value)];
    const name = namesOf(unit)[value + 1];
    if (name && this.options.numeric === "auto") return name;
    const span = `${digits} ${unit}${digits === "1" ? "" : "s"}`;
    return value < 0 || Object.is(value, -0) ? `${span} ago` : `in ${span}`;
  }
}
