/** Puts call-tool.wat in front of a component's generated bindings. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import loadWabt from "wabt";

import { hasExport, mapModules } from "./binary.js";

const CALL_TOOL = "cubby:plugin/tools@0.1.0#call-tool";
const UNKNOWN = "This version of componentize-qjs makes bindings that cubby-sdk does not know.";

export async function replaceCallTool(component: Buffer): Promise<Buffer> {
  const wabt = await loadWabt();
  const functions = await readFile(join(import.meta.dirname, "call-tool.wat"), "utf8");
  let found = false;
  const changed = mapModules(component, (module) => {
    if (!hasExport(module, CALL_TOOL)) return module;
    found = true;
    const bindings = wabt.readWasm(new Uint8Array(module), {});
    // These are the names of the imports and exports.
    bindings.generateNames();
    bindings.applyNames();
    let text = bindings.toText({});
    text = redirect(text, CALL_TOOL, "$call-tool");
    text = redirect(text, `cabi_post_${CALL_TOOL}`, "$after-call-tool");
    const extended = wabt.parseWat("bindings.wat", `${text.slice(0, text.lastIndexOf(")"))}\n${functions})`);
    extended.validate();
    return extended.toBinary({}).buffer;
  });
  if (!found) throw new Error(UNKNOWN);
  return changed;
}

function redirect(module: string, name: string, target: string): string {
  const generated = `(export "${name}" (func $${name}))`;
  if (!module.includes(generated)) throw new Error(UNKNOWN);
  return module.replace(generated, () => `(export "${name}" (func ${target}))`);
}
