// What plugins tried and may not do.

import { h, region } from "./dom.js";
import { counted, relative } from "./format.js";
import { command, empty, heading, pluginLink } from "./parts.js";

export function refusalsView(state) {
  const list = h("div");
  const show = region(list, (refusals) =>
    refusals.length > 0
      ? h("ul.card.refusals", refusals.map(drawRefusal))
      : empty("Nothing was refused", "When a plugin reaches past its grants, it shows here."),
  );
  const about = "What plugins tried and were refused. This page changes no grant: to allow one, run its line.";
  return {
    element: h("div.stack", heading("Refusals", about), list),
    update: () =>
      show((state.activity?.refusals ?? []).map((refusal) => ({ ...refusal, time: relative(refusal.time) }))),
  };
}

const drawRefusal = ({ plugin, action, allow, count, time, caller, name }) =>
  h(
    "li",
    h("p", pluginLink(plugin), " may not ", h("strong", action)),
    h(
      "p.quiet",
      `${counted(count, "time")}, last ${time}`,
      name && [" in ", h("code", name)],
      " for ",
      h("code", caller),
    ),
    allow ? command(allow) : h("p.quiet", "There is no ", h("code", "cubby allow"), " line for this one."),
  );
