/** `node:http2`, of which there are only the constants that packages read as they load. */

import node from "unenv/node/http2";

export default { constants: node.constants, sensitiveHeaders: Symbol("sensitiveHeaders") } as object;
