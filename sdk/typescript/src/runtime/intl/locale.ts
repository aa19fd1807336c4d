/** The engine has no locale data. The runtime has that of en-US, and throws for any other locale. */

import { variable } from "../system.js";
import { only, unsupported } from "../unsupported.js";

const ENGLISH = /^(en(-US)?|default)$/i;
const ENGLISH_SETTING = /^(C|POSIX|en|en_US)(\..*)?$/;

/** For each option that can be honoured, its values, or `true` if it takes any. */
export type Known = Record<string, unknown[] | true>;

export function check(
  caller: string,
  locales: unknown,
  options: object | undefined,
  known: Known = {},
): void {
  for (const [name, value] of Object.entries(
    only(caller, options, [...Object.keys(known), "localeMatcher"]),
  )) {
    const values = known[name];
    if (value !== undefined && Array.isArray(values) && !values.includes(value))
      throw unsupported(`The ${name} ${value} of ${caller}`);
  }
  const [locale] = [locales].flat();
  if (locale !== undefined) {
    if (!ENGLISH.test(String(locale)))
      throw unsupported(`The locale ${locale} of ${caller}`, "There is only en-US.");
    return;
  }
  for (const name of ["LC_ALL", "LC_MESSAGES", "LANG"]) {
    const setting = variable(name);
    if (!setting) continue;
    if (ENGLISH_SETTING.test(setting)) return;
    throw unsupported(`${caller} with ${name}=${setting}`, "There is only en-US.");
  }
}

/** What the classes of `Intl` share. */
export class Localized<Options extends object> {
  protected readonly options: Options;

  constructor(caller: string, locales: unknown, options: Options | undefined, known: Known) {
    check(caller, locales, options, known);
    this.options = { ...options } as Options;
  }

  static supportedLocalesOf(locales: unknown): unknown[] {
    return [locales].flat().filter((locale) => ENGLISH.test(String(locale)));
  }

  /** It has the options that were given, and not the defaults of the others. */
  resolvedOptions(): object {
    return { locale: "en-US", numberingSystem: "latn", ...this.options };
  }
}
