import { Plugin } from "cubby-sdk";
import * as z from "zod";

const plugin = new Plugin("Greets people.");

plugin.tool(
  "greet",
  {
    description: "Greets someone by name.",
    effect: "reads",
    input: z.object({ name: z.string().describe("Whom to greet.") }),
  },
  ({ name }) => `Hello, ${name}!`,
);

export default plugin;
