/** The IANA time zones, in the packed form of moment-timezone. Only a zone that is asked for is unpacked. */

import packed from "moment-timezone/data/packed/latest.json";

import { type Zone, database } from "./zones.js";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX";

function fromBase60(text: string): number {
  const [whole, fraction = ""] = text.replace("-", "").split(".");
  const size = [...whole, ...fraction].reduce((sum, digit) => sum * 60 + DIGITS.indexOf(digit), 0);
  return (text.startsWith("-") ? -size : size) / 60 ** fraction.length;
}

/** A zone lists its kinds of time, then which kind each period has, then the minutes between the periods' ends. */
function unpack(zone: string): Zone {
  const [, abbreviations, offsets, [kinds], steps] = zone.split("|").map((field) => field.split(" "));
  let minutes = 0;
  const ends = steps.filter(Boolean).map((step) => Math.round((minutes += fromBase60(step)) * 60_000));
  return (time) => {
    const kind = fromBase60(kinds[ends.findLastIndex((end) => end <= time) + 1]);
    return { offset: 0 - fromBase60(offsets[kind]), abbreviation: abbreviations[kind] };
  };
}

const zones = new Map<string, string | Zone>(
  packed.zones.map((zone) => [zone.split("|", 1)[0].toLowerCase(), zone]),
);

for (const link of packed.links) {
  const [name, alias] = link.toLowerCase().split("|");
  zones.set(alias, zones.get(name)!);
}

database.find = (name) => {
  const key = name.toLowerCase();
  const found = zones.get(key);
  if (typeof found === "string") zones.set(key, unpack(found));
  return zones.get(key) as Zone | undefined;
};
