// `echo` on cubby's TypeScript SDK.

import { Plugin } from "cubby-sdk";
import * as z from "zod";

export default new Plugin("Echoes.").tool(
  "echo",
  { description: "Returns its text.", effect: "reads", input: z.object({ text: z.string() }) },
  ({ text }) => text,
);
