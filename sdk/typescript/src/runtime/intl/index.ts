/** `Intl`, and the `toLocale…` methods, whose arguments the engine ignores. */

import { Collator } from "./collation.js";
import { DateTimeFormat } from "./dates.js";
import { check } from "./locale.js";
import { NumberFormat } from "./numbers.js";
import { ListFormat, PluralRules, RelativeTimeFormat } from "./words.js";

/** The older classes can be called without `new`. */
function callable<T extends new (...args: never[]) => object>(Class: T): T {
  return new Proxy(Class, { apply: (_, __, args) => Reflect.construct(Class, args) });
}

Object.assign(globalThis, {
  Intl: {
    Collator: callable(Collator),
    DateTimeFormat: callable(DateTimeFormat),
    NumberFormat: callable(NumberFormat),
    ListFormat,
    PluralRules,
    RelativeTimeFormat,
  },
});

function localize<T extends object>(
  prototype: T,
  name: string,
  format: (value: T, ...args: never[]) => unknown,
): void {
  function method(this: T, ...args: never[]): unknown {
    return format(this, ...args);
  }
  Object.defineProperty(prototype, name, { value: method, writable: true, configurable: true });
}

for (const [name, fields] of [
  ["toLocaleString", "both"],
  ["toLocaleDateString", "date"],
  ["toLocaleTimeString", "time"],
] as const) {
  localize(Date.prototype, name, (date, locales, options) =>
    Number.isNaN(date.getTime())
      ? "Invalid Date"
      : new DateTimeFormat(locales, options, name, fields).format(date),
  );
}

for (const prototype of [Number.prototype, BigInt.prototype]) {
  localize(prototype, "toLocaleString", (value, locales, options) =>
    new NumberFormat(locales, options, "toLocaleString").format(value.valueOf()),
  );
}

type Item = { toLocaleString(locales: unknown, options: unknown): string } | null | undefined;

for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
  localize<ArrayLike<Item>>(prototype, "toLocaleString", (items, locales, options) =>
    Array.from(items, (item) => item?.toLocaleString(locales, options) ?? "").join(","),
  );
}

for (const casing of ["UpperCase", "LowerCase"] as const) {
  localize(String.prototype, `toLocale${casing}`, (text, locales) => {
    check(`toLocale${casing}`, locales, undefined);
    return String(text)[`to${casing}`]();
  });
}

localize(String.prototype, "localeCompare", (text, other, locales, options) =>
  new Collator(locales, options, "localeCompare").compare(String(text), String(other)),
);
