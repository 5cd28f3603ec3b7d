// Each bin over time.

import { LEFT, panel, shortened, slanted } from "./axes.js";
import { chip, colourOf, fixed, html, percent, svg } from "./dom.js";

export const MEASURES = { bad_rate: "Bad rate", woe: "WOE", share: "Share" };
const HEIGHT = 190;

export function periodsChart({ periods, now }, measure, room) {
  const { names, bins } = periods;
  const step = (room - LEFT - 8) / names.length;
  const x = (place) => LEFT + (place + 0.5) * step;
  const asPercent = measure !== "woe";
  const { y, grid } = panel({
    title: MEASURES[measure], values: periods[measure].flat(), top: 10, height: HEIGHT, right: room - 8, asPercent,
  });
  const lines = periods[measure].map((values, index) => {
    const bin = bins[index];
    const path = values.map((value, place) =>
      value == null ? "" : `${values[place - 1] == null ? "M" : "L"}${x(place)} ${y(value)}`);
    const point = (value, place) => value == null ? null : svg("circle", { cx: x(place), cy: y(value), r: 2.5 },
      svg("title", {}, `Bin ${bin}, ${names[place]}: ${asPercent ? percent(value) : fixed(value, 3)}`));
    return svg("g", { class: "series", stroke: colourOf(bin), fill: colourOf(bin) },
      svg("path", { d: path.join(""), "stroke-dasharray": bin > 10 && "5 3" }), values.map(point));
  });
  const every = Math.ceil(20 / step);
  const ticks = names.map((name, place) => place % every ? null : slanted(x(place), HEIGHT + 24, shortened(name, 70)));
  return [
    svg("svg", { width: room, height: HEIGHT + 80, role: "img", "aria-label": `${MEASURES[measure]} of each bin over time` }, grid, lines, ticks),
    html("p", { class: "legend" }, bins.map((bin) => html("span", {}, chip(bin), now.table[bin - 1].label))),
  ];
}
