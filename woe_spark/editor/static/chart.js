// The fine bins under the coarse ones, with a handle at each place between them.

import { LEFT, panel, shortened, slanted, widthOf } from "./axes.js";
import { button, colourOf, fixed, html, percent, svg, whole } from "./dom.js";

const TOP = 44;
const GAP = 20;
const LEAST_STEP = 20;
const LONGEST_NAME = 110;
const LONGEST_CUT = 78;
const PANELS = [
  { measure: "woe", title: "WOE", height: 130 },
  { measure: "bad_rate", title: "Bad rate", height: 84, asPercent: true },
  { measure: "share", title: "Volume", height: 68, asPercent: true },
];

export function binsChart(variable, room, edit) {
  const { fine, edges, now } = variable;
  const step = Math.max(LEAST_STEP, (room - LEFT - 4) / fine.length);
  const x = (place) => LEFT + place * step;
  const runs = runsOf(fine);
  const shapes = [];
  let top = TOP;
  for (const { measure, ...axis } of PANELS) {
    const coarse = measure === "share" ? [] : runs.map((run) => now.table[run.bin - 1][measure]);
    const values = fine.map((bin) => (bin.count ? bin[measure] : null));
    const { y, grid } = panel({ ...axis, values: [...values, ...coarse], top, right: x(fine.length) });
    const mark = (value, place) => value == null ? null : measure === "share"
      ? svg("rect", { class: "bar", x: x(place) + 2, width: step - 4, y: y(value), height: y(0) - y(value), fill: colourOf(fine[place].bin) })
      : svg("circle", { class: "dot", cx: x(place + 0.5), cy: y(value), r: 3.2 });
    const level = (value, index) => value == null ? null : svg("line", {
      class: "level", x1: x(runs[index].start) + 2, x2: x(runs[index].stop) - 2, y1: y(value), y2: y(value), stroke: colourOf(runs[index].bin),
    });
    shapes.push(...grid, ...coarse.map(level), ...values.map(mark));
    top += axis.height + GAP;
    shapes.push(svg("rect", { class: "gap", x: LEFT, width: x(fine.length) - LEFT, y: top - GAP + 5, height: GAP - 10 }));
  }
  const bottom = top - GAP;
  const ticks = [
    ...edges.filter((edge) => edge.cut).map((edge) => ({ place: edge.place, text: edge.cut, isCut: isCut(edge) })),
    ...fine.flatMap((bin, place) => (bin.tick == null ? [] : [{ place: place + 0.5, text: bin.tick }])),
  ].map((tick) => ({ ...tick, text: shortened(tick.text, Math.min(tick.isCut == null ? LONGEST_NAME : LONGEST_CUT, x(tick.place) * 1.3)) }));
  const height = bottom + 24 + 0.76 * Math.max(0, ...ticks.map((tick) => widthOf(tick.text)));
  const picture = svg("svg", { width: x(fine.length) + 2, height, role: "img", "aria-label": "WOE, bad rate and volume of the fine bins" },
    runs.map((run) => band(run, x, bottom)),
    shapes,
    ticks.map((tick) => slanted(x(tick.place), bottom + 12, tick.text, tick.isCut ? "tick cut" : "tick")),
    fine.map((bin, place) => svg("rect", { class: "hover", x: x(place), width: step, y: TOP - 8, height: bottom - TOP + 8 }, svg("title", {}, told(bin)))));
  const handles = variable.dropped ? [] : edges.map((edge) => handle(edge, edges, { x, step, bottom }, edit));
  handles[0]?.setAttribute("tabindex", 0);
  return html("div", { class: "chart", "data-scroll": "chart" }, picture, handles);
}

const isCut = (edge) => edge.request.do === "merge";

const told = (bin) =>
  `${bin.label}\n${whole(bin.count)} rows (${percent(bin.share)})\nbad rate ${percent(bin.bad_rate)}, WOE ${fixed(bin.woe, 3)}`;

// Neighbouring fine bins that are in one coarse bin.
function runsOf(fine) {
  const runs = [];
  fine.forEach(({ bin }, place) => {
    if (runs.at(-1)?.bin === bin) runs.at(-1).stop = place + 1;
    else runs.push({ bin, start: place, stop: place + 1 });
  });
  return runs;
}

function band({ bin, start, stop }, x, bottom) {
  const span = { x: x(start) + 1, width: x(stop) - x(start) - 2, y: 0, fill: colourOf(bin) };
  return [
    svg("rect", { ...span, class: "band", height: bottom }),
    svg("rect", { ...span, height: 17, rx: 3 }),
    svg("text", { class: "bin-number", x: x((start + stop) / 2), y: 13, "text-anchor": "middle" }, bin),
  ];
}

function handle(edge, edges, { x, step, bottom }, edit) {
  const { request, cut, place } = edge;
  const canShift = isCut(edge) && cut != null;
  // A cut can go to any place before the next cut on either side.
  const stops = edges.filter((other) => isCut(other) && other !== edge).map((other) => other.place);
  const least = Math.max(0, ...stops.filter((stop) => stop < place)) + 1;
  const most = Math.min(edges.length + 1, ...stops.filter((stop) => stop > place)) - 1;
  const reachable = (wanted) => edges[Math.min(Math.max(wanted, least), most) - 1];
  const keyOf = (to) => `edge ${to.cut ?? to.place}`;
  const shift = (to) => to !== edge && edit({ do: "shift", bins: [request.bins[0]], text: to.cut }, keyOf(to));
  const at = cut == null ? "" : ` at ${cut}`;
  const label = isCut(edge) ? `Merge bins ${request.bins.join(" and ")}${at}` : `Split${at || ` after fine bin ${place}`}`;
  let drag = null;
  const element = button(keyOf(edge), html("span", {}, isCut(edge) ? "×" : "+"), () => {
    if (!drag?.hasMoved) edit(request);
    drag = null;
  }, {
    class: `handle ${isCut(edge) ? "cut" : ""} ${canShift ? "movable" : ""}`,
    style: { left: `${x(place)}px`, height: `${bottom - 20}px` },
    title: canShift ? `${label}, or drag` : label,
    "aria-label": label,
    tabindex: -1,
    onkeydown(event) {
      drag = null;
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!by) return;
      event.preventDefault();
      if (!event.shiftKey) element.parentNode.querySelectorAll(".handle")[place - 1 + by]?.focus();
      else if (canShift) shift(reachable(place + by));
    },
    onpointerdown(event) {
      if (!canShift || event.button) return;
      drag = { from: event.clientX, to: edge, isHeld: true };
      element.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (!drag?.isHeld) return;
      drag.hasMoved ||= Math.abs(event.clientX - drag.from) > 4;
      drag.to = reachable(place + Math.round((event.clientX - drag.from) / step));
      element.style.left = `${x(drag.to.place)}px`;
      if (drag.hasMoved) element.dataset.at = drag.to.cut;
    },
    onlostpointercapture() {
      if (!drag) return;
      element.style.left = `${x(place)}px`;
      delete element.dataset.at;
      drag.isHeld = false;
    },
    onpointerup: () => drag?.isHeld && shift(drag.to),
  });
  return element;
}
