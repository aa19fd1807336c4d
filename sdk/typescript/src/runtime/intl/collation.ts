/** Unicode's default order of text, for ASCII and the Latin letters that are ASCII with an accent. */

import { unsupported } from "../unsupported.js";
import { type Known, Localized } from "./locale.js";

const BASES = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
/** Acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot, cedilla, ogonek, macron. */
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0327\u0328\u0304";

const KNOWN: Known = { numeric: true, sensitivity: ["base", "accent", "case", "variant"], usage: ["sort"] };

interface Options {
  numeric?: boolean;
  sensitivity?: string;
}

export class Collator extends Localized<Options> {
  constructor(locales?: unknown, options?: Options, caller = "Intl.Collator") {
    super(caller, locales, options, KNOWN);
  }

  readonly compare = (one: unknown, other: unknown): number => {
    if (one === other) return 0;
    const [a, b] = [sortKey(String(one), this.options), sortKey(String(other), this.options)];
    return a < b ? -1 : a > b ? 1 : 0;
  };
}

/** Letters decide first, then accents, then case. */
function sortKey(text: string, { numeric, sensitivity = "variant" }: Options): string {
  let [bases, accents, cases] = ["", "", ""];
  // With its length in front, a number sorts by its value.
  const counted = (_: string, digits: string): string => String(digits.length).padStart(3, "0") + digits;
  for (const character of (numeric ? text.replace(/0*(\d+)/g, counted) : text).normalize("NFD")) {
    const lower = character.toLowerCase();
    const [base, accent] = [BASES.indexOf(lower), ACCENTS.indexOf(character)];
    if (base < 0 && accent < 0)
      throw unsupported(
        `localeCompare of ${JSON.stringify(character)}`,
        "Compare with < and >, by code unit.",
      );
    if (base >= 0) bases += String.fromCharCode(base + 1);
    accents += String.fromCharCode(accent + 2);
    if (base >= 0) cases += lower === character ? "a" : "b";
  }
  const heeds = (level: string): boolean => sensitivity === level || sensitivity === "variant";
  return `${bases}\0${heeds("accent") ? accents : ""}\0${heeds("case") ? cases : ""}`;
}
