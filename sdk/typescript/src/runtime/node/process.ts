/** Stands for `node:process`. */

import { process } from "../system.js";

export const { env, argv, versions, platform, cwd, nextTick } = process;
export default process;
