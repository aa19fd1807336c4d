/** Keeps core-js from replacing the engine's `Map` and `Set` with wrappers that are far slower to make. */

import configure from "core-js/configurator.js";

configure({ useNative: ["Map", "Set"] });
