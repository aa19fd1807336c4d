// The catalogue, and one plugin's page.

import { h, lines, region } from "./dom.js";
import { counted } from "./format.js";
import { command, empty, facts, heading, notice, pluginLink, tag } from "./parts.js";
import { toolPanel } from "./tool.js";

export function pluginsView(state, name) {
  const element = h("div.stack");
  // A tool keeps its panel, and so what was typed into it, while the rest of the page changes.
  const panels = new Map();
  const panelOf = (tool) => {
    const key = JSON.stringify(tool);
    if (!panels.has(key)) panels.set(key, toolPanel(tool, state.refresh));
    return panels.get(key);
  };
  const show = region(element, () => {
    if (!name) return drawCatalogue(state.catalog);
    const plugin = state.catalog.plugins.find((plugin) => plugin.name === name);
    const back = h("a.back", { href: "#/plugins" }, "← Plugins");
    return [back, plugin ? drawPlugin(plugin, panelOf) : drawAbsent(state.catalog, name)];
  });
  return { element, update: () => show(state.catalog.generation) };
}

const drawFailure = ({ file, reason }) => notice("bad", `${file.split("/").at(-1)} did not load:`, reason);

const drawAbsent = ({ failures }, name) => [
  empty("This plugin is not served", "It was removed, is still compiling, or did not load."),
  failures.filter((failure) => failure.name === name).map(drawFailure),
];

const drawCatalogue = ({ plugins, failures, conflicts, warnings, config_error }) => [
  heading("Plugins", "What is installed, what it asks for, and what it holds."),
  config_error && notice("bad", "cubby.toml has an error, so its last good version holds", config_error),
  failures.map(drawFailure),
  [...conflicts, ...warnings].map((text) => notice("warn", null, text)),
  plugins.length > 0
    ? h("div.catalogue", plugins.map(drawCard))
    : empty(
        "No plugins are served",
        "To install one, run ",
        h("code", "cubby add time"),
        ". A new file shows here once it is compiled.",
      ),
];

function drawCard({ name, version, description, tools, prompts, has_resources, needs, grants }) {
  const offers = [
    tools.length > 0 && counted(tools.length, "tool"),
    prompts.length > 0 && counted(prompts.length, "prompt"),
    has_resources && "resources",
  ];
  const missing = needs.filter(({ met, optional }) => !met && !optional).length;
  const kinds = [...new Set(grants.map(({ key }) => key))];
  return h(
    "article.card",
    h("div.title", h("h2", pluginLink(name)), h("span.version", version)),
    h("p.summary", lines(description)),
    h(
      "div.tags",
      h("span.quiet", offers.filter(Boolean).join(" · ")),
      kinds.map((kind) => tag("good", kind)),
      missing > 0 ? tag("warn", `${counted(missing, "need")} unmet`) : kinds.length === 0 && tag("plain", "no access"),
    ),
  );
}

function drawChanges({ summary, accept, differences }) {
  return [
    notice("warn", null, `Since you last looked, ${summary}. To accept them, run: ${accept}`),
    drawList(
      "Changes",
      differences.map((difference) => h("li", difference)),
    ),
  ];
}

function drawPlugin(plugin, panelOf) {
  const grants = [
    ...plugin.grants.map(({ key, subject, secrets }) =>
      h(
        "li",
        tag("good", key),
        h("code", subject),
        secrets.map((name) => h("span.quiet", `secret ${name}`)),
      ),
    ),
    ...plugin.hide.map((glob) => h("li", tag("plain", "hide"), h("code", glob))),
  ];
  const others = [
    ...plugin.prompts.map(({ name, description }) => drawOffer("prompt", name, description)),
    ...plugin.templates.map(({ uri, description }) => drawOffer("resource", uri, description)),
    ...plugin.disabled.map((name) => drawOffer("disabled", name, "")),
  ];
  return [
    h(
      "div.about",
      h("h1", plugin.name, h("span.version", plugin.version)),
      h("p.prose.quiet", lines(plugin.description)),
    ),
    plugin.unserved.map((problem) => notice("warn", null, problem)),
    plugin.changes && drawChanges(plugin.changes),
    h(
      "div.pair",
      drawList("Asks to", plugin.needs.map(drawNeed), "It asks for nothing."),
      drawList("Holds", grants, "Nothing. It can reach no file, host or variable."),
    ),
    plugin.tools.length > 0 && h("section.card.panels", h("h2", "Tools"), plugin.tools.map(panelOf)),
    others.length > 0 && drawList("Also offers", others),
    h(
      "section.card",
      facts([
        ["File", plugin.file],
        ["Source", plugin.source],
        ["SHA-256", plugin.digest],
      ]),
    ),
  ];
}

const drawList = (title, items, otherwise) =>
  h("section.card", h("h2", title), items.length > 0 ? h("ul.rows", items) : h("p.quiet", otherwise));

function drawNeed({ summary, why, met, optional, allow }) {
  const state = met ? tag("good", "granted") : optional ? tag("plain", "optional") : tag("warn", "missing");
  return h("li", state, h("span", summary), why && h("span.quiet", why), allow && command(allow));
}

const drawOffer = (kind, name, description) =>
  h("li", tag("plain", kind), h("code", name), h("span.quiet", lines(description)));
