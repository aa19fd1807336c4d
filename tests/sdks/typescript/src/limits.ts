/** Uses what a plugin lacks. Each use must work in Node, and in a plugin throw an error that has its words. */

import fs from "node:fs";

const date = new Date(Date.UTC(2026, 0, 2, 20, 4, 5));

function withVariable(name: string, value: string, use: () => unknown): () => unknown {
  return () => {
    process.env[name] = value;
    try {
      return use();
    } finally {
      delete process.env[name];
    }
  };
}

const inTokyo = (use: () => unknown): (() => unknown) => withVariable("TZ", "Asia/Tokyo", use);

const uses = (folder: string, file: string, server: string): [words: string, use: () => unknown][] => [
  ["option dayPeriod", () => date.toLocaleTimeString("en-US", { dayPeriod: "long" })],
  ["long name", () => date.toLocaleString("en-US", { timeZone: "Asia/Tokyo", timeZoneName: "long" })],
  ["locale en-GB", () => date.toLocaleDateString("en-GB")],
  ["locale de-DE", () => (1.5).toLocaleString(["de-DE", "en-US"])],
  ["notation scientific", () => (1.5).toLocaleString("en-US", { notation: "scientific" })],
  ["locale de", () => 1000n.toLocaleString("de")],
  ["locale de", () => Float64Array.of(1.5).toLocaleString("de")],
  ["locale tr", () => "i".toLocaleUpperCase("tr")],
  ["locale tr", () => "I".toLocaleLowerCase("tr")],
  ["locale sv", () => "ä".localeCompare("z", "sv")],
  ["option caseFirst", () => "a".localeCompare("A", undefined, { caseFirst: "upper" })],
  ['localeCompare of "ß"', () => "ß".localeCompare("t")],
  ["LANG=de_DE.UTF-8", withVariable("LANG", "de_DE.UTF-8", () => (1.5).toLocaleString())],
  ["getHours with TZ=Asia/Tokyo", inTokyo(() => date.getHours())],
  ["setDate with TZ=Asia/Tokyo", inTokyo(() => new Date(0).setDate(2))],
  ["getTimezoneOffset with TZ", inTokyo(() => date.getTimezoneOffset())],
  ["toString with TZ", inTokyo(() => `${date}`)],
  ["Date() with TZ", inTokyo(() => Date())],
  ["new Date of a local time", inTokyo(() => new Date(2026, 0, 2))],
  ["new Date of a local time", inTokyo(() => new Date("2026-01-02T03:04"))],
  ["Date.parse of a local time", inTokyo(() => Date.parse("Jan 2 2026"))],
  ["locale fr", () => new Intl.DateTimeFormat("fr")],
  ["encoding shift_jis", () => new TextDecoder("shift_jis")],
  ["option mode of writeFile", () => fs.writeFileSync(file, "", { mode: 0o600 })],
  ["option mode of appendFile", () => fs.promises.appendFile(file, "", { mode: 0o600 })],
  ["option mode of mkdir", () => fs.mkdirSync(`${file}.a`, 0o700)],
  ["option mode of mkdir", () => fs.mkdirSync(`${file}.b`, { recursive: true, mode: 0o700 })],
  ["option bigint of stat", () => fs.statSync(folder, { bigint: true })],
  ["field mode of stat", () => fs.statSync(folder).mode],
  ["option integrity of fetch", () => new Request(server, { integrity: "sha256-AAAA" })],
  ["option referrer of fetch", () => fetch(`${server}/200`, { referrer: server })],
];

/** The words of each use, and its error if it has one. */
export async function limits(folder: string, server: string): Promise<[string, string | null][]> {
  const outcomes: [string, string | null][] = [];
  for (const [words, use] of uses(folder, `${folder}/file`, server)) {
    try {
      await use();
      outcomes.push([words, null]);
    } catch (error) {
      outcomes.push([words, String(error)]);
    }
  }
  return outcomes;
}
