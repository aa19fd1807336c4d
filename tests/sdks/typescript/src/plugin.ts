import { readFile, writeFile } from "node:fs/promises";

import { Failed, NotFound, Plugin, ask, audio, context, image, state } from "cubby-sdk";
import semver from "semver";
import * as z from "zod";

const BYTES = Uint8Array.of(0, 1, 254, 255);
const COLOURS = ["green", "grey", "sky blue"];
const Size = z.enum(["small", "large"]);
const Item = z.object({ id: z.string(), name: z.string() });

const plugin = new Plugin("A bit of everything.", {
  instructions: "Try each tool.",
  needs: [{ env: "KIT_API", why: "Where the API is." }],
});

plugin.tool(
  "echo",
  {
    description: "Says it back.",
    effect: "reads",
    input: z.object({ text: z.string().describe("What to say.") }),
  },
  ({ text }) => text,
);

plugin.tool(
  "add",
  {
    description: "Adds.",
    effect: "reads",
    input: z.object({ a: z.int(), b: z.int().default(1) }),
    output: z.int(),
  },
  ({ a, b }) => a + b,
);

plugin.tool(
  "quote",
  {
    description: "Prices an order.",
    effect: "reads",
    input: z.object({
      items: z.array(z.object({ name: z.string(), price: z.number(), count: z.int() })),
      size: Size,
      note: z.string().optional(),
    }),
    output: z.object({ total: z.number(), names: z.array(z.string()), size: Size }),
  },
  ({ items, size }) => ({
    total: items.reduce((total, { price, count }) => total + price * count, 0),
    names: items.map(({ name }) => name),
    size,
  }),
);

plugin.tool("refuse", { description: "Finds nothing.", effect: "reads" }, () => {
  throw new NotFound("There is no such thing.");
});

plugin.tool("crash", { description: "Throws.", effect: "reads" }, async () => {
  await Promise.resolve();
  throw new Error("the gears jammed");
});

plugin.tool("picture", { description: "Gives media.", effect: "reads" }, () => [
  "A dot.",
  image(BYTES, "image/png"),
  audio(BYTES, "audio/wav"),
]);

plugin.tool("greet", { description: "Asks for a name.", effect: "reads" }, async () => {
  const reply = await ask.tryElicit("who", "Who are you?", z.object({ name: z.string() }));
  return `Hello, ${reply.action === "accept" ? reply.content.name : "stranger"}.`;
});

plugin.tool(
  "consult",
  { description: "Asks the client two things.", effect: "reads", input: z.object({ topic: z.string() }) },
  async ({ topic }) => {
    const [idea, roots] = await Promise.all([ask.sample("idea", topic, 50), ask.roots("roots")]);
    return { idea, roots: roots.map(({ uri }) => uri) };
  },
);

plugin.tool(
  "count",
  { description: "Counts.", effect: "reads", input: z.object({ to: z.int() }) },
  ({ to }) => {
    for (let step = 1; step <= to; step++) context.progress(step, to, `step ${step}`);
    context.log("warning", "counted");
  },
);

plugin.tool(
  "bump",
  { description: "Adds 1.", input: z.object({ key: z.string() }), output: z.int() },
  ({ key }) =>
    state.transaction((transaction) => {
      const count = (transaction.get<number>(`count/${key}`) ?? 0) + 1;
      transaction.set(`count/${key}`, count);
      return count;
    }),
);

plugin.tool("counts", { description: "Lists the counts.", effect: "reads" }, () => ({
  counts: Object.fromEntries(
    Array.from(state.scan("count/"), ([key, count]) => [key.slice("count/".length), count]),
  ),
}));

plugin.tool(
  "read_file",
  { description: "Reads a file.", effect: "reads", input: z.object({ path: z.string() }) },
  ({ path }) => readFile(path, "utf8"),
);

plugin.tool(
  "write_file",
  { description: "Writes a file.", input: z.object({ path: z.string(), text: z.string() }) },
  ({ path, text }) => writeFile(path, text),
);

plugin.tool("folders", { description: "Lists the grants.", effect: "reads" }, () => ({
  folders: context.folders(),
}));

plugin.tool(
  "setting",
  { description: "Reads a variable.", effect: "reads", input: z.object({ name: z.string() }) },
  ({ name }) => process.env[name] ?? "unset",
);

plugin.tool("moment", { description: "Reads the clock and the dice.", effect: "reads" }, () => ({
  now: Date.now() / 1000,
  random: Math.random(),
  token: crypto.randomUUID(),
}));

plugin.tool(
  "newer",
  { description: "Compares versions.", effect: "reads", input: z.object({ a: z.string(), b: z.string() }) },
  ({ a, b }) => (semver.gt(a, b) ? a : b),
);

async function api(path: string, init?: RequestInit): Promise<z.infer<typeof Item>> {
  const response = await fetch(`${process.env.KIT_API}${path}`, init);
  if (!response.ok) throw new Failed(`The API answered ${response.status}.`);
  return Item.parse(await response.json());
}

plugin.tool(
  "get_item",
  { description: "Gets an item.", effect: "reads", input: z.object({ id: z.string() }), output: Item },
  ({ id }) => api(`/items/${encodeURIComponent(id)}?${new URLSearchParams({ detail: "full" })}`),
);

plugin.tool(
  "add_item",
  { description: "Adds an item.", effect: "adds", input: z.object({ name: z.string() }), output: Item },
  (item) =>
    api("/items", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(item),
    }),
);

plugin.resource("kit://about", { name: "about", mimeType: "text/plain" }, () => "A kit.");

plugin.resource("kit://logo", { name: "logo", mimeType: "image/png" }, () => BYTES);

plugin.resource("kit://colours/{colour}", { name: "colour", complete: { colour: COLOURS } }, ({ colour }) => {
  if (!COLOURS.includes(colour)) throw new NotFound(`${colour} is no colour.`);
  return `${colour} is a colour.`;
});

plugin.prompt(
  "review",
  {
    description: "Asks for a review.",
    input: z.object({ code: z.string(), language: z.string().default("code") }),
    complete: { language: ["python", "rust", "typescript"] },
  },
  ({ code, language }) => `Review this ${language}: ${code}`,
);

export default plugin;
