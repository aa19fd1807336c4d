// Lays out what the builder needs besides scripts, so that the package carries the contract.
import { cpSync } from "node:fs";

cpSync("wit/guest.wit", "dist/wit/guest.wit");
cpSync("../../wit/plugin.wit", "dist/wit/deps/plugin.wit");
