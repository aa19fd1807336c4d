// Numbers and times as a person reads them.

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(micros) {
  if (micros == null) return "–";
  const [unit, size] = micros < 1e3 ? ["µs", 1] : micros < 1e6 ? ["ms", 1e3] : ["s", 1e6];
  return `${(micros / size).toLocaleString("en", { maximumSignificantDigits: 2 })} ${unit}`;
}

export const share = (part, whole) =>
  (whole && part / whole).toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });

/** Such as "5 minutes ago" or "in 1 hour". */
export function relative(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  const distance = Math.abs(minutes);
  if (distance < 1) return minutes > 0 ? "within a minute" : "just now";
  const [unit, size] = distance < 60 ? ["minute", 1] : distance < 2880 ? ["hour", 60] : ["day", 1440];
  return new Intl.RelativeTimeFormat("en").format(Math.round(minutes / size), unit);
}

/** The start of a chart's step, as exact as its length calls for. */
export function moment(second, stepSeconds) {
  return new Date(second * 1000).toLocaleString("en", {
    weekday: stepSeconds > 3600 ? "short" : undefined,
    hour: "2-digit",
    minute: "2-digit",
    second: stepSeconds < 60 ? "2-digit" : undefined,
    hourCycle: "h23",
  });
}
