// `engine.js WIT WORLD`: makes a component, on stdout, of the script on stdin. It is a process of its own
// because nothing else can stop a script that spins. With no `jsPath`, the script can import no file.
import { text } from "node:stream/consumers";

import { componentize } from "componentize-qjs";

const [witPath, world] = process.argv.slice(2);
try {
  const { component } = await componentize({
    witPath,
    world,
    jsSource: await text(process.stdin),
    sync: true,
  });
  process.stdout.write(component);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
