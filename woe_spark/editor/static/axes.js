// Scales and grid lines for the charts.

import { fixed, svg } from "./dom.js";

export const LEFT = 58;

// A panel from `top` down by `height`, just tall enough for the values and zero.
export function panel({ title, values, top, height, right, asPercent }) {
  const known = values.filter((value) => value != null);
  let least = 1.06 * known.reduce((a, b) => Math.min(a, b), 0);
  let most = 1.06 * known.reduce((a, b) => Math.max(a, b), 0);
  if (least === most) [least, most] = [asPercent ? 0 : -1, 1];
  const rough = (most - least) / Math.floor(height / 18);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const y = (value) => top + (height * (most - value)) / (most - least);
  const digits = Math.max(0, -Math.floor(Math.log10(step * (asPercent ? 100 : 1)) + 1e-9));
  const grid = [];
  for (let index = Math.ceil(least / step); index * step <= most; index++) {
    const value = index * step;
    grid.push(
      svg("line", { class: index ? "grid" : "zero", x1: LEFT, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { class: "tick", x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" },
        asPercent ? `${fixed(100 * value, digits)}%` : fixed(value, digits)));
  }
  grid.push(svg("text", {
    class: "axis", "text-anchor": "middle", transform: `translate(11 ${top + height / 2}) rotate(-90)`,
  }, title));
  return { y, grid };
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";
export const widthOf = (text) => ruler.measureText(text).width;

export function shortened(text, room) {
  if (widthOf(text) <= room) return text;
  const letters = [...text].slice(0, 60);
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}

export const slanted = (x, y, text, kind = "tick") =>
  svg("text", { class: kind, "text-anchor": "end", transform: `translate(${x + 3} ${y}) rotate(-45)` }, text);
