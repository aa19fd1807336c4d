/** What `process` says that it is. Servers check this, and the built-ins follow Node 22 on Linux. */

import process from "node:process";

const VERSION = "22.20.0";

Object.assign(process, {
  argv0: "node",
  // The built-ins are loaded before the server has any variables.
  env: {},
  execPath: "/usr/bin/node",
  platform: "linux",
  release: { name: "node" },
  title: "node",
  version: `v${VERSION}`,
  versions: { node: VERSION },
});
