/** Runs the user's npm, for its registry and credentials, in a way that runs no code of any package. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { Refusal } from "./job.js";

/** As variables, since npm passes over those that its version doesn't know. They beat any `.npmrc`. */
const SETTINGS = {
  ignore_scripts: "true",
  allow_git: "none",
  allow_remote: "none",
  allow_file: "none",
  allow_directory: "none",
  bin_links: "false",
  global: "false",
  dry_run: "false",
  package_lock: "true",
  lockfile_version: "3",
  install_strategy: "hoisted",
  legacy_peer_deps: "false",
  audit: "false",
  fund: "false",
  update_notifier: "false",
};

/**
 * npm before 11.10 has no `allow-git`, and runs a git dependency's `prepare` script in spite of
 * `ignore-scripts`. Installing from a registry takes no child process, so npm is given none.
 */
const NO_CHILDREN = `
  import { ChildProcess } from "node:child_process";
  ChildProcess.prototype.spawn = () => {
    throw Object.assign(new Error("A dependency is in a git repository"), { code: "EALLOWGIT" });
  };`;

export const REGISTRY_ONLY =
  "cubby installs only from the registry, where a package has a hash and needs no build. " +
  "Ask the author to publish that dependency.";

const ADVICE: [RegExp, string][] = [
  [/^EALLOW/, REGISTRY_ONLY],
  [/^(E404|ETARGET)$/, "Check the name and the version."],
  [/^EINTEGRITY$/, "A package is not the one that was pinned. Find out why before you update the plugin."],
  [/^EBADPLATFORM$/, "That package holds machine code, which can't run in the sandbox."],
];

export async function npm(folder: string, ...args: string[]): Promise<void> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !(name.toLowerCase().replace(/^npm_config_/, "") in SETTINGS && /^npm_/i.test(name)),
  );
  const settings = Object.entries({ ...SETTINGS, workspaces: "false" });
  const env = {
    ...Object.fromEntries(inherited),
    ...Object.fromEntries(settings.map(([name, value]) => [`npm_config_${name}`, value])),
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import=data:text/javascript,${encodeURIComponent(NO_CHILDREN)}`,
  };
  // On Windows npm is a batch file. The arguments are all ours, so a shell has nothing to expand.
  const shell = process.platform === "win32";
  await promisify(execFile)("npm", [...args, "--json"], {
    cwd: folder,
    env,
    shell,
    maxBuffer: 1 << 26,
  }).catch((failure) => Promise.reject(refusalFor(failure)));
}

function refusalFor(failure: { code: unknown; stdout: string; stderr: string }): Refusal {
  if (failure.code === "ENOENT") return new Refusal("npm is not installed. Install Node.js 20 or later.");
  const { code = "", summary = failure.stderr, detail = "" } = errorIn(failure.stdout);
  const advice = ADVICE.find(([codes]) => codes.test(code))?.[1] ?? "";
  const cause = (code.startsWith("EALLOW") && detail) || summary;
  return new Refusal(`npm failed: ${cause.trim().split("\n")[0].replace(/\.$/, "")}. ${advice}`.trimEnd());
}

function errorIn(output: string): { code?: string; summary?: string; detail?: string } {
  try {
    return JSON.parse(output).error ?? {};
  } catch {
    return {};
  }
}
