import "./lend-atomics.js";

export { format, formatWithOptions, inspect, stripVTControlCharacters } from "node-inspect-extracted";

Reflect.deleteProperty(globalThis, "Atomics");
