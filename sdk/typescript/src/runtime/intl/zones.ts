/** Time zones. There is only UTC, unless zone-data.ts has been bundled. */

import { unsupported } from "../unsupported.js";
import { isUtc } from "../zone.js";

/** The minutes east of UTC at a time, and what the zone is then called for short. */
export type Zone = (time: number) => { offset: number; abbreviation: string };

/** The zones that en-US has names for, by their abbreviations, which others share. */
const NAMED: Record<string, [hours: number, name: string]> = {
  UTC: [0, "Coordinated Universal Time"],
  GMT: [0, "Greenwich Mean Time"],
  HST: [-10, "Hawaii-Aleutian Standard Time"],
};
for (const [index, region] of ["Atlantic", "Eastern", "Central", "Mountain", "Pacific", "Alaska"].entries()) {
  const letters = region === "Alaska" ? "AK" : region[0];
  NAMED[`${letters}ST`] = [-4 - index, `${region} Standard Time`];
  NAMED[`${letters}DT`] = [-3 - index, `${region} Daylight Time`];
}

export const database: { find?: (name: string) => Zone | undefined } = {};

export function zoneOf(name: string, caller: string): Zone {
  if (isUtc(name)) return () => ({ offset: 0, abbreviation: "UTC" });
  if (!database.find) throw unsupported(`${caller} with TZ=${name}`, "Pass the option timeZone.");
  const zone = database.find(name);
  if (!zone) throw new RangeError(`Invalid time zone specified: ${name}`);
  return zone;
}

export function zoneName({ offset, abbreviation }: ReturnType<Zone>, style: string): string {
  const [hours, name] = NAMED[abbreviation] ?? [];
  if (hours === offset / 60 && !style.endsWith("Offset")) return style === "long" ? name : abbreviation;
  if (style === "long") throw unsupported(`The long name of the time zone ${abbreviation}`);
  const [whole, minutes] = [Math.trunc(Math.abs(offset) / 60), Math.trunc(Math.abs(offset) % 60)].map(String);
  const width = style === "longOffset" ? 2 : 1;
  const rest = width === 2 || minutes !== "0" ? `:${minutes.padStart(2, "0")}` : "";
  return `GMT${offset < 0 ? "-" : "+"}${whole.padStart(width, "0")}${rest}`;
}
