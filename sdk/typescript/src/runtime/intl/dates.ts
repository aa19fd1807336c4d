/** `Intl.DateTimeFormat`. */

import { variable } from "../system.js";
import { unsupported } from "../unsupported.js";
import { isUtc } from "../zone.js";
import { type Known, Localized } from "./locale.js";
import { zoneName, zoneOf } from "./zones.js";

type Options = Intl.DateTimeFormatOptions;
type Part = { type: string; value: string };
export type Fields = "date" | "time" | "both";

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const [NUMBERS, WORDS, STYLES] = [
  ["numeric", "2-digit"],
  ["long", "short", "narrow"],
  ["full", "long", "medium", "short"],
];

const KNOWN: Known = {
  ...{ year: NUMBERS, month: [...NUMBERS, ...WORDS], day: NUMBERS, weekday: WORDS, era: ["short"] },
  ...{ hour: NUMBERS, minute: NUMBERS, second: NUMBERS, fractionalSecondDigits: [1, 2, 3] },
  ...{ hour12: true, hourCycle: ["h12", "h23"], dateStyle: STYLES, timeStyle: STYLES },
  ...{ timeZone: true, timeZoneName: ["short", "long", "shortOffset", "longOffset"] },
  ...{ calendar: ["gregory"], numberingSystem: ["latn"] },
};

const DAY: Options = { year: "numeric", month: "numeric", day: "numeric" };
const TIME: Options = { hour: "numeric", minute: "numeric", second: "numeric" };
const DATE_STYLES: Record<string, Options> = {
  full: { ...DAY, month: "long", weekday: "long" },
  long: { ...DAY, month: "long" },
  medium: { ...DAY, month: "short" },
  short: { ...DAY, year: "2-digit" },
};
const TIME_STYLES: Record<string, Options> = {
  full: { ...TIME, timeZoneName: "long" },
  long: { ...TIME, timeZoneName: "short" },
  medium: TIME,
  short: { hour: "numeric", minute: "numeric" },
};

/** Spells out the styles. If none of the `required` fields is asked for, it adds the `usual` ones. */
function withFields(given: Options, required: Fields, usual: Fields): Options {
  const { dateStyle = "", timeStyle = "", weekday, year, month, day, hour, minute, second } = given;
  const hasDate = required !== "time" && (weekday ?? year ?? month ?? day);
  const hasTime = required !== "date" && (hour ?? minute ?? second ?? given.fractionalSecondDigits);
  const defaults = !(dateStyle || timeStyle || hasDate || hasTime) && {
    ...(usual !== "time" && DAY),
    ...(usual !== "date" && TIME),
  };
  return { ...given, ...defaults, ...DATE_STYLES[dateStyle], ...TIME_STYLES[timeStyle] };
}

const joined = (separator: string, ...parts: unknown[]): string => parts.filter(Boolean).join(separator);

/** A pattern names its fields in braces. */
function patternOf(options: Options, uses12: boolean): string {
  const field = (name: keyof Options): string => (options[name] ? `{${name}}` : "");
  const { year, month, day, weekday, hour, minute, second, fractionalSecondDigits } = options;
  const isIncomplete =
    (!month && day && (year || weekday)) ||
    (!day && weekday && (month || year)) ||
    (hour && second && !minute);
  if (isIncomplete || (fractionalSecondDigits && !second) || (options.era && !year))
    throw unsupported("This choice of fields for a date");
  const calendar = WORDS.includes(month!)
    ? joined(day ? ", " : " ", joined(" ", field("month"), field("day")), field("year"))
    : joined("/", field("month"), field("day"), field("year"));
  const date = joined(", ", field("weekday"), joined(" ", calendar, field("era")));
  const clock = joined(
    ".",
    joined(":", field("hour"), field("minute"), field("second")),
    fractionalSecondDigits && "{fractionalSecond}",
  );
  const time = joined(" ", joined("\u202f", clock, hour && uses12 && "{dayPeriod}"), field("timeZoneName"));
  const hasComma = calendar || options.timeZoneName || fractionalSecondDigits;
  return joined(month === "long" ? " at " : hasComma ? ", " : " ", date, time);
}

export class DateTimeFormat extends Localized<Options> {
  readonly #caller: string;
  readonly #fields: Options;
  readonly #uses12: boolean;
  readonly #pattern: string[];

  constructor(locales?: unknown, options?: Options, caller = "Intl.DateTimeFormat", only?: Fields) {
    super(caller, locales, options, KNOWN);
    this.#caller = caller;
    this.#fields = withFields(this.options, only ?? "both", only ?? "date");
    this.#uses12 = this.options.hour12 ?? this.options.hourCycle !== "h23";
    this.#pattern = patternOf(this.#fields, this.#uses12).split(/[{}]/);
    if (this.options.timeZone !== undefined) zoneOf(this.options.timeZone, caller);
  }

  /** V8 keeps the narrow space in the parts alone. */
  readonly format = (date?: Date | number): string =>
    this.formatToParts(date)
      .map(({ value }) => value)
      .join("")
      .replace("\u202f", " ");

  formatToParts(date: Date | number = Date.now()): Part[] {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const values = this.#values(time);
    const parts = this.#pattern.map((text, index) =>
      index % 2 ? { type: text, value: values[text]() } : { type: "literal", value: text },
    );
    return parts.filter(({ value }) => value);
  }

  override resolvedOptions(): object {
    return { ...super.resolvedOptions(), calendar: "gregory", ...this.#fields, timeZone: this.#zone() };
  }

  /** `TZ` is read at each use, since the snapshot has no variables. */
  #zone(): string {
    const name = this.options.timeZone ?? variable("TZ");
    return !name || isUtc(name) ? "UTC" : name;
  }

  #values(time: number): Record<string, () => string> {
    const { year, month, day, weekday, hour, minute, second, fractionalSecondDigits, timeZoneName } =
      this.#fields;
    const period = zoneOf(this.#zone(), this.#caller)(time);
    const local = new Date(time + Math.round(period.offset * 60_000));
    const [years, hours] = [local.getUTCFullYear(), local.getUTCHours()];
    const number = (value: number, isPadded: unknown): string =>
      isPadded ? String(value % 100).padStart(2, "0") : String(value);
    const word = (name: string, style?: string): string => name.slice(0, { short: 3, narrow: 1 }[style!]);
    return {
      era: () => (years > 0 ? "AD" : "BC"),
      // The year before 1 is 1 BC.
      year: () => number(years > 0 ? years : 1 - years, year === "2-digit"),
      month: () =>
        WORDS.includes(month!)
          ? word(MONTHS[local.getUTCMonth()], month)
          : number(local.getUTCMonth() + 1, month === "2-digit"),
      day: () => number(local.getUTCDate(), day === "2-digit"),
      weekday: () => word(WEEKDAYS[local.getUTCDay()], weekday),
      hour: () => (this.#uses12 ? number(hours % 12 || 12, hour === "2-digit") : number(hours, true)),
      minute: () => number(local.getUTCMinutes(), hour ?? second),
      second: () => number(local.getUTCSeconds(), minute),
      fractionalSecond: () =>
        String(local.getUTCMilliseconds()).padStart(3, "0").slice(0, fractionalSecondDigits),
      dayPeriod: () => (hours < 12 ? "AM" : "PM"),
      timeZoneName: () => zoneName(period, timeZoneName!),
    };
  }
}
