import assert from "node:assert/strict";
import { test } from "node:test";

import { pin, requireRegistry } from "../dist/convert/lock.js";
import { withPureDependencies } from "../dist/convert/plan.js";
import { executable } from "../dist/convert/server.js";
import { mentionsIn } from "../dist/convert/source.js";
import { split } from "../dist/convert/statements.js";
import { hostsIn, variablesIn } from "../dist/convert/suggest.js";

test("only versions, ranges, tags and aliases come from the registry", () => {
  const check = (range) => () => requireRegistry("a", { optionalDependencies: { b: range } });
  for (const range of ["", "*", "^1.2.3", ">=1 <2 || 3.x", "next", "npm:c", "npm:@s/c@^1"]) check(range)();
  const others = [
    "me/repo",
    "github:me/repo",
    "git+ssh://h/r",
    "https://h/b.tgz",
    "file:b",
    "../b",
    ".",
    "b.tgz",
  ];
  for (const range of [...others, "npm:c@me/repo", "workspace:*", "C:\\b"])
    assert.throws(check(range), /only from the registry/, range);
});

test("a lock keeps hashes, and nothing that says where a package comes from", () => {
  const entry = { version: "1.0.0", integrity: "sha512-x" };
  const lockOf = (folder, more) => ({ packages: { "": {}, [folder]: { ...entry, ...more } } });
  const { packages } = pin(lockOf("node_modules/@s/a", { resolved: "https://h/a.tgz", hasShrinkwrap: true }));
  assert.deepEqual(packages["node_modules/@s/a"], { name: "@s/a", ...entry });
  assert.throws(() => pin(lockOf("node_modules/a", { integrity: undefined })), /no version and hash/);
  assert.throws(() => pin(lockOf("node_modules/a", { version: "https://h/a.tgz" })), /no version and hash/);
  assert.throws(() => pin(lockOf("node_modules/../../a")), /no version and hash/);
  assert.throws(() => pin([]), /not one of an npm package/);
});

test("the executable is the one that npx would run", () => {
  assert.equal(executable("@s/a", { bin: "x.js" }, {}), "x.js");
  assert.equal(executable("@s/a", { bin: { b: "x.js", c: "x.js" } }, {}), "x.js");
  assert.equal(executable("@s/a", { bin: { b: "x.js", a: "y.js" } }, {}), "y.js");
  assert.equal(executable("@s/a", { bin: { b: "x.js", a: "y.js" } }, { bin: "b" }), "x.js");
  assert.equal(executable("a", { main: "m.js" }, { folder: "/a" }), "m.js");
  assert.throws(() => executable("a", { bin: "x.js" }, { bin: "constructor" }), /no executable constructor/);
});

test("calls of a require that is made at run time are found, whatever it is called", () => {
  const text = `import { createRequire as c } from "module"; const r = c(import.meta.url);
    r("pino"); r.resolve("a/package.json"); c(import.meta.url)("./b.json"); log("c"); r(name);`;
  assert.deepEqual(mentionsIn(text), [
    { specifier: "pino", isLoaded: true },
    { specifier: "a/package.json", isLoaded: false },
    { specifier: "./b.json", isLoaded: true },
  ]);
});

test("a plan moves pure dependencies ahead, and nothing that the trial did not finish", () => {
  const imports = (...paths) => ({ imports: paths.map((path) => ({ path, kind: "import-statement" })) });
  const modules = {
    first: imports(),
    impure: imports(),
    user: imports("impure"),
    pure: imports("lazy"),
    lazy: imports(),
    own: imports(),
    unfinished: imports(),
    unreached: imports(),
  };
  const bodyOf = (name) => (name === "lazy" ? 'var load = __commonJS({ "lazy"() {} });' : "work();");
  const script = Object.keys(modules)
    .map((name) => `// ${name}\n${bodyOf(name)}\n`)
    .join("");
  const trial = { first: 1, reached: 6, impure: [1], evaluated: [4] };
  const plan = withPureDependencies(trial, split({ script, modules }), modules, (name) => name === "own");
  assert.deepEqual(plan, { early: [0, 3, 4], preloaded: [4] });
});

test("suggestions put what is declared and secret first, and leave out what is only mentioned", () => {
  const evidence = {
    name: "@acme/mcp-server",
    code: `process.env.ACME_REGION; env["ACME_KEY"]; process.env.NODE_ENV; process.env.OF_A_LIBRARY;
      // https://blog.acme.dev/
      get("https://acme.dev/", "https://docs.acme.dev/", \`https://api.acme.dev\${path}\`, "https://other.dev")`,
    readme: "Set ACME_REGION, NODE_ENV and ACME_KEY=YOUR_API_KEY.",
    declared: [{ name: "ACME_TEAM", secret: false }],
  };
  assert.deepEqual(variablesIn(evidence), [
    { name: "ACME_TEAM", secret: false },
    { name: "ACME_KEY", secret: true },
    { name: "ACME_REGION", secret: false },
  ]);
  assert.deepEqual(hostsIn(evidence), ["api.acme.dev", "acme.dev"]);
});
