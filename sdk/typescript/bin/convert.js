#!/usr/bin/env node
// cubby carries the SDK's sources and no build of them, so they are compiled as they load.
import { register } from "node:module";

register("./typescript-hooks.js", import.meta.url);
await import("../src/convert/main.ts");
