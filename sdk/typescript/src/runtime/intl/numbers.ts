/** `Intl.NumberFormat`. It rounds the shortest decimal form, as ICU does. `toFixed` would round the binary value. */

import { type Known, Localized } from "./locale.js";

/** The symbol of each, and its digits after the point. */
const CURRENCIES: Record<string, [string, number]> = {
  AUD: ["A$", 2],
  CAD: ["CA$", 2],
  CNY: ["CN¥", 2],
  EUR: ["€", 2],
  GBP: ["£", 2],
  INR: ["₹", 2],
  JPY: ["¥", 0],
  USD: ["$", 2],
};
const SCALES = ["", "K", "M", "B", "T"];

const KNOWN: Known = {
  currency: Object.keys(CURRENCIES).flatMap((code) => [code, code.toLowerCase()]),
  compactDisplay: ["short"],
  maximumFractionDigits: true,
  maximumSignificantDigits: true,
  minimumFractionDigits: true,
  minimumIntegerDigits: true,
  notation: ["standard", "compact"],
  style: ["decimal", "percent", "currency"],
  useGrouping: [true, false],
};

type Options = Intl.NumberFormatOptions;

/** A number's digits without leading zeros, and how many of them stand before the point. */
type Decimal = { digits: string; point: number };

function decimalOf(size: number | bigint): Decimal {
  if (typeof size === "bigint") return { digits: String(size), point: String(size).length };
  const [mantissa, exponent] = size.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}

/** The digits before and after the point. With `places` below 0, it rounds to tens and so on. */
function rounded({ digits, point }: Decimal, places: number): [string, string] {
  const kept = point + places;
  const truncated = kept > 0 ? BigInt(digits.slice(0, kept).padEnd(kept, "0")) : 0n;
  const all = String(digits.charAt(kept) >= "5" ? truncated + 1n : truncated);
  if (places <= 0) return [String(BigInt(all + "0".repeat(-places))), ""];
  const padded = all.padStart(places + 1, "0");
  return [padded.slice(0, -places), padded.slice(-places).replace(/0+$/, "")];
}

export class NumberFormat extends Localized<Options> {
  readonly #currency: [string, number] | undefined;

  constructor(locales?: unknown, options?: Options, caller = "Intl.NumberFormat") {
    super(caller, locales, options, KNOWN);
    const { style, currency, minimumFractionDigits = 0, maximumFractionDigits = 100 } = this.options;
    if (style === "currency" && !currency)
      throw new TypeError("Currency code is required with currency style.");
    if (minimumFractionDigits > maximumFractionDigits)
      throw new RangeError("maximumFractionDigits value is out of range.");
    this.#currency = style === "currency" ? CURRENCIES[currency!.toUpperCase()] : undefined;
  }

  readonly format = (given: unknown): string => {
    const value = typeof given === "bigint" ? given : Number(given);
    const isNegative = value < 0 || Object.is(value, -0);
    const size = isNegative ? -value : value;
    const text = size === Infinity ? "∞" : Number.isNaN(size) ? "NaN" : this.#finite(decimalOf(size));
    return `${isNegative ? "-" : ""}${this.#currency?.[0] ?? ""}${text}${this.options.style === "percent" ? "%" : ""}`;
  };

  #finite({ digits, point }: Decimal): string {
    const { style, notation, useGrouping, minimumIntegerDigits = 1 } = this.options;
    if (style === "percent" && digits !== "0") point += 2;
    const isCompact = notation === "compact";
    const last = isCompact ? SCALES.length - 1 : 0;
    let scale = Math.min(last, Math.max(0, Math.floor((point - 1) / 3)));
    let [whole, fraction] = this.#round({ digits, point: point - 3 * scale });
    if (whole.length > 3 && scale < last)
      [whole, fraction] = this.#round({ digits, point: point - 3 * ++scale });
    whole = whole.padStart(minimumIntegerDigits, "0");
    if (useGrouping ?? (!isCompact || whole.length > 4)) whole = whole.replace(/\B(?=(\d{3})+$)/g, ",");
    return `${whole}${fraction && `.${fraction}`}${SCALES[scale]}`;
  }

  #round(decimal: Decimal): [string, string] {
    const { style, notation, minimumFractionDigits: least, maximumFractionDigits: most } = this.options;
    const significant = this.options.maximumSignificantDigits;
    if (significant) return rounded(decimal, significant - decimal.point);
    const isCompact = notation === "compact";
    if (isCompact && (least ?? most) === undefined) return rounded(decimal, Math.max(0, 2 - decimal.point));
    const usualLeast = this.#currency?.[1] ?? 0;
    const usualMost = this.#currency?.[1] ?? (style === "percent" ? 0 : 3);
    const [whole, fraction] = rounded(decimal, most ?? Math.max(usualMost, least ?? 0));
    return [whole, fraction.padEnd(least ?? Math.min(usualLeast, most ?? Infinity), "0")];
  }
}
