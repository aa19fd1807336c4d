// Charts over the steps of a timeline. They stretch with the window, as their labels are not drawn.

import { fill, h, svg } from "./dom.js";
import { count, duration, moment } from "./format.js";

const HEIGHT = 100;

/** A kind of chart has its series, and from the steps makes its ticks (lowest first) and its marks. */
export const CALLS = {
  title: "Calls and errors",
  series: [
    { name: "Calls", tone: "first", read: (figures) => count(figures.calls) },
    { name: "Errors", tone: "bad", read: (figures) => count(figures.errors) },
  ],
  plot(steps) {
    const half = Math.max(1, ...steps.map(({ calls }) => calls / 2));
    const power = 10 ** Math.floor(Math.log10(half));
    const tick = Math.ceil([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].find((round) => round * power >= half) * power);
    const bar = (tone, x, value) => {
      // One error among thousands of calls still has to show.
      const height = Math.max((value / (2 * tick)) * HEIGHT, 1.5);
      return value > 0 && svg(`rect.${tone}`, { x: x + 0.14, width: 0.72, y: HEIGHT - height, height });
    };
    return {
      ticks: [0, tick, 2 * tick].map((value) => value.toLocaleString("en", { notation: "compact" })),
      marks: steps.map(({ calls, errors }, x) => [bar("first", x, calls), bar("bad", x, errors)]),
    };
  },
};

export const LATENCY = {
  title: "Latency",
  series: [
    { name: "Median", tone: "first", read: (figures) => duration(figures.median_micros) },
    { name: "p99", tone: "second", read: (figures) => duration(figures.p99_micros) },
  ],
  plot(steps) {
    // One tool takes microseconds and the next seconds, so the scale is logarithmic.
    const power = (micros) => Math.log10(Math.max(micros, 1));
    const times = steps.flatMap((step) => [step.median_micros ?? [], step.p99_micros ?? []].flat());
    const low = times.length > 0 ? Math.floor(power(Math.min(...times))) : 2;
    const high = Math.max(low + 2, Math.ceil(power(Math.max(...times))));
    const line = (tone, key) => {
      const points = steps.map((step, x) => {
        if (step[key] == null) return "";
        const point = `${x + 0.5} ${((high - power(step[key])) / (high - low)) * HEIGHT}`;
        return steps[x - 1]?.[key] == null ? `M${point}h0` : `L${point}`;
      });
      const dots = points.filter((point, x) => point.startsWith("M") && !points[x + 1]);
      return [svg(`path.${tone}`, { d: points.join("") }), svg(`path.lone.${tone}`, { d: dots.join("") })];
    };
    return {
      ticks: Array.from({ length: high - low + 1 }, (_, index) => duration(10 ** (low + index))),
      marks: [line("second", "p99_micros"), line("first", "median_micros")],
    };
  },
};

/** The pointer or the arrow keys choose a step, and the legend reads it out. */
export function chart({ title, series, plot }) {
  let timeline, chosen;
  const [legend, ticks, grid, times] = ["legend", "ticks", "grid", "times"].map((name) => h(`div.${name}`));
  const cursor = svg("rect.cursor", { width: 1, height: HEIGHT });
  const drawing = svg("svg", { preserveAspectRatio: "none", "aria-hidden": "true" });
  const timeOf = (step) => moment(timeline.start + step * timeline.step_seconds, timeline.step_seconds);

  function choose(step) {
    const last = timeline.steps.length - 1;
    chosen = step == null ? null : Math.max(0, Math.min(step, last));
    const figures = timeline.steps[chosen];
    cursor.setAttribute("x", chosen ?? -2);
    const entries = series.map(({ name, tone, read }) => h(`span.dot.${tone}`, name, figures && h("b", read(figures))));
    fill(legend, figures && h("span", timeOf(chosen)), entries);
    const readings = figures && series.map(({ name, read }) => `${name} ${read(figures)}`);
    area.ariaValueText = figures && [timeOf(chosen), ...readings].join(", ");
    [area.ariaValueNow, area.ariaValueMax] = [chosen ?? last, last];
  }

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    choose((chosen ?? timeline.steps.length) + move);
  }

  function onpointermove({ clientX }) {
    const { left, width } = area.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * timeline.steps.length));
  }

  const leave = () => choose(null);
  const events = {
    onkeydown,
    onpointermove,
    onpointerleave: leave,
    onblur: leave,
    onfocus: () => choose(chosen ?? Infinity),
  };
  const area = h("div.area", { tabindex: 0, role: "slider", "aria-label": title, ...events }, grid, drawing);
  return {
    element: h("section.card.chart", h("div.title", h("h2", title), legend), ticks, area, times),
    update(latest) {
      timeline = latest;
      const { length } = timeline.steps;
      const plotted = plot(timeline.steps);
      drawing.setAttribute("viewBox", `0 0 ${length} ${HEIGHT}`);
      fill(drawing, cursor, plotted.marks);
      fill(
        ticks,
        plotted.ticks.map((tick) => h("span", tick)),
      );
      fill(
        grid,
        plotted.ticks.map(() => h("i")),
      );
      fill(
        times,
        [timeOf(0), timeOf(length / 2), "now"].map((time) => h("span", time)),
      );
      choose(chosen);
    },
  };
}
