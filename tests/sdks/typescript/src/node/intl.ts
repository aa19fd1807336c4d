/** `Intl`, in en-US. */

import { type Cases, failure, sequence } from "./cases.ts";

/** Every way to take one from each list, merged. */
function combinations(...lists: object[][]): object[] {
  return lists.reduce((all, list) => all.flatMap((one) => list.map((other) => ({ ...one, ...other }))), [{}]);
}

const each = (name: string, ...values: unknown[]): object[] => [
  {},
  ...values.map((value) => ({ [name]: value })),
];
const labelled = (options: object[], format: (options: object) => unknown): object =>
  Object.fromEntries(options.map((one) => [JSON.stringify(one), format(one)]));

const DAYS = [
  ...combinations(
    [{ day: "numeric" }],
    each("year", "numeric", "2-digit"),
    each("month", "numeric", "2-digit", "short", "long").slice(1),
    each("weekday", "short", "long"),
  ),
  ...combinations(each("month", "numeric", "short", "long"), each("year", "numeric")),
  ...[
    { weekday: "long" },
    { day: "2-digit" },
    { year: "numeric", month: "2-digit", day: "2-digit", era: "short" },
  ],
];
const TIMES = [
  ...[{}, { hour: "numeric" }, { hour: "2-digit", minute: "2-digit" }, { timeZoneName: "short" }],
  ...[{ hour: "numeric", minute: "numeric", second: "numeric", hour12: false, fractionalSecondDigits: 2 }],
  ...[{ hour: "numeric", minute: "2-digit", timeZoneName: "short" }],
];
const STYLES = ["full", "long", "medium", "short"];
const MOMENTS = [Date.UTC(2026, 0, 2, 0, 4, 5, 678), Date.UTC(2026, 10, 12, 21, 40)];
const ZONES = [
  "America/New_York",
  "US/Pacific",
  "Europe/Berlin",
  "Asia/Kolkata",
  "Asia/Shanghai",
  "Australia/Lord_Howe",
];

export const intl: Cases = {
  dates: () =>
    labelled(
      [
        ...combinations(DAYS, TIMES),
        ...combinations(each("dateStyle", ...STYLES), each("timeStyle", ...STYLES)),
      ],
      (options) => MOMENTS.map(new Intl.DateTimeFormat("en-US", options).format),
    ),

  defaults: () =>
    labelled(
      [{ hour12: false }, { month: "long" }, { timeZoneName: "short" }, { hour: "numeric" }],
      (options) => {
        const date = new Date(MOMENTS[1]);
        return [
          date.toLocaleString("en", options),
          date.toLocaleDateString("en", options),
          date.toLocaleTimeString("en", options),
        ];
      },
    ),

  async zones() {
    const next = sequence();
    const times = [1772953199999, 1772953200000, ...Array.from({ length: 20 }, () => next(2e9) * 1e3)];
    const options = combinations(each("timeZone", ...ZONES).slice(1), each("timeZoneName", "longOffset"));
    return [
      labelled(options, (options) => times.map((time) => new Date(time).toLocaleString("en-US", options))),
      ZONES.map((timeZone) =>
        new Intl.DateTimeFormat("en", { timeZone, timeStyle: "long" }).formatToParts(MOMENTS[0]),
      ),
      Intl.DateTimeFormat().resolvedOptions().timeZone,
      await failure(() => new Intl.DateTimeFormat("en", { timeZone: "No/Where" })),
    ];
  },

  numbers() {
    const values = [0, -0.004, 0.125, 1.005, 12.5, 999.95, -1234.5, 99_999, 999_999, 1.5e9, 1e16, 12n, NaN];
    const styles = [
      {},
      { style: "percent" },
      { style: "currency", currency: "USD" },
      { style: "currency", currency: "JPY" },
    ];
    const digits = [
      ...each("maximumFractionDigits", 0, 1),
      { minimumFractionDigits: 4 },
      { maximumSignificantDigits: 2 },
      { useGrouping: false, minimumIntegerDigits: 2 },
    ];
    return labelled(combinations(styles, digits, each("notation", "compact")), (options) =>
      values.map(new Intl.NumberFormat("en-US", options).format),
    );
  },

  collation: () =>
    labelled(combinations(each("numeric", true), each("sensitivity", "base", "accent", "case")), (options) =>
      ["a10", "A2", "a2", "á2", "a02", "b", "a", "1", "a-1", "Á2"].sort(
        new Intl.Collator("en", options).compare,
      ),
    ),

  words: () => [
    [0, 1, 1.5, 2, 3, 11, 22, 113].map((count) =>
      (["cardinal", "ordinal"] as const).map((type) => new Intl.PluralRules("en", { type }).select(count)),
    ),
    [0, 1, 2, 3].map((length) => new Intl.ListFormat("en").format([..."abc".slice(0, length)])),
    labelled(each("numeric", "auto"), (options) =>
      (["second", "hours", "day", "year"] as const).map((unit) =>
        [-1, 0, 1, 1500].map((count) => new Intl.RelativeTimeFormat("en", options).format(count, unit)),
      ),
    ),
    Array.from(new Intl.Segmenter().segment("e\u0301👩‍👩‍👧🇩🇪"), ({ segment, index }) => [segment, index]),
  ],
};
