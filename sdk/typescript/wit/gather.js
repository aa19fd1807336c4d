// Lays out what the builder needs besides scripts, so that the package carries the contract.
import { cpSync } from "node:fs";

cpSync("wit/guest.wit", "dist/wit/guest.wit");
cpSync("src/build/call-tool.wat", "dist/build/call-tool.wat");
cpSync("../../wit/plugin.wit", "dist/wit/deps/plugin.wit");
