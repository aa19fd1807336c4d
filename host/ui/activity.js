// Calls, errors and latency, from the audit log.

import { CALLS, LATENCY, chart } from "./chart.js";
import { h, region } from "./dom.js";
import { count, counted, duration, share } from "./format.js";
import { heading, notice } from "./parts.js";

const RANGES = { minutes: "5 min", hour: "Hour", day: "Day", week: "Week" };

export function activityView(state) {
  const choose = (change) => {
    Object.assign(state.query, change);
    state.refresh();
  };
  const [top, notices, tiles, tools] = [h("div"), h("div"), h("dl.tiles"), h("section.card.tools")];
  const charts = [chart(CALLS), chart(LATENCY)];
  const showTop = region(top, (query) => drawTop(query, choose));
  const showNotices = region(notices, drawNotices);
  const showTiles = region(tiles, drawTiles);
  const showTools = region(tools, (figures, chosen) => drawTools(figures, chosen, choose));
  const plots = h(
    "div.pair",
    charts.map(({ element }) => element),
  );
  return {
    element: h("div.stack", top, notices, tiles, plots, tools),
    update() {
      const { activity, catalog, query } = state;
      showTop(query);
      plots.hidden = tools.hidden = !activity;
      if (!activity) return;
      showNotices(catalog.is_audited, activity.is_behind, activity.skipped);
      showTiles(activity.total);
      showTools(activity.tools, query.tool);
      for (const { update } of charts) update(activity);
    },
  };
}

const toggle = (selector, label, isOn, onclick) =>
  h(selector, { "aria-pressed": String(isOn), "data-key": label, onclick }, label);

function drawTop({ range, tool }, choose) {
  const ranges = Object.entries(RANGES).map(([key, label]) =>
    toggle("button", label, key === range, () => choose({ range: key })),
  );
  const about = tool
    ? [
        "Calls of ",
        h("code", tool),
        ". ",
        h("button.link", { onclick: () => choose({ tool: null }) }, "Show all tools"),
      ]
    : "Tool calls of every cubby process on this home.";
  return heading("Activity", about, h("div.choice", { role: "group", "aria-label": "Range" }, ranges));
}

const drawNotices = (isAudited, isBehind, skipped) => [
  !isAudited &&
    notice("warn", null, "audit.enabled is false in cubby.toml, so new calls and refusals don't show here."),
  isBehind && notice("plain", null, "Still reading the log. Its newest calls are not counted yet."),
  skipped > 0 &&
    notice("warn", null, `Left out, as damaged or from a newer cubby: ${counted(skipped, "line")} of the log.`),
];

function drawTiles({ calls, errors, median_micros, p99_micros }) {
  const tile = (name, ...figure) => h("div.card", h("dt", name), h("dd", figure));
  return [
    tile("Calls", count(calls)),
    tile("Errors", count(errors), errors > 0 && h("small.bad", share(errors, calls))),
    tile("Median", duration(median_micros)),
    tile("99th percentile", duration(p99_micros)),
  ];
}

function drawTools(figures, chosen, choose) {
  const tools = Object.entries(figures).sort(([, a], [, b]) => b.calls - a.calls);
  if (tools.length === 0) {
    const advice = ["Connect a client, or ", h("a", { href: "#/plugins" }, "try a tool"), "."];
    return h("div.empty", h("h2", "No calls in this range"), h("p.quiet", advice));
  }
  const row = ([tool, { calls, errors, median_micros, p99_micros, max_micros }]) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        toggle("button.link", tool, tool === chosen, () => choose({ tool: tool === chosen ? null : tool })),
      ),
      h("td.wide", h("meter", { value: calls, max: tools[0][1].calls, "aria-hidden": "true" })),
      h("td", count(calls)),
      h(errors > 0 ? "td.bad" : "td.quiet", count(errors)),
      h("td", duration(median_micros)),
      [p99_micros, max_micros].map((micros) => h("td.wide", duration(micros))),
    );
  const columns = (selector, ...names) => names.map((name) => h(selector, { scope: "col" }, name));
  const head = h(
    "tr",
    columns("th", "Tool"),
    h("td.wide"),
    columns("th", "Calls", "Errors", "Median"),
    columns("th.wide", "p99", "Max"),
  );
  return h("table", h("thead", head), h("tbody", tools.map(row)));
}
