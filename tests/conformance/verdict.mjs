// Judges a folder of the suite's results. Its own exit code overlooks warnings, and failures in
// the scenarios that it does not score.

import { readFileSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const folder = process.argv[2];
const scenarios = readdirSync(folder, { recursive: true })
  .filter((file) => basename(file) === "checks.json")
  .map(dirname);
const checks = scenarios.flatMap((scenario) =>
  JSON.parse(readFileSync(join(folder, scenario, "checks.json"), "utf8")).map((check) => ({ scenario, ...check })),
);
const having = (...statuses) => checks.filter((check) => statuses.includes(check.status));
const [passed, faults, skipped] = [having("SUCCESS"), having("FAILURE", "WARNING"), having("SKIPPED")];

for (const { status, scenario, id, errorMessage, description } of [...faults, ...skipped]) {
  console.log(`${status} ${scenario} ${id}: ${errorMessage ?? description}`);
}
console.log(
  `${basename(folder)}: ${scenarios.length} scenarios; ` +
    `${passed.length} checks passed, ${faults.length} failed or warned, ${skipped.length} skipped`,
);
process.exitCode = passed.length > 0 && faults.length === 0 ? 0 : 1;
