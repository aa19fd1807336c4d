/** `node:perf_hooks`. */

import { performance } from "../performance.js";

export default { performance } as object;
