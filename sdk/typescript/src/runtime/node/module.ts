/** `node:module`. A plugin is one bundle, so there is nothing to load. */

import node from "unenv/node/module";

export default { builtinModules: node.builtinModules, isBuiltin: node.isBuiltin } as object;
