// Build elements, and show numbers. Text only ever becomes a text node.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

// `key` lets the focus find the same control after the page is drawn again.
export const button = (key, label, onclick, more = {}) =>
  html("button", { type: "button", "data-key": key, onclick, ...more }, label);

export const form = (onsubmit, attributes, ...children) =>
  html("form", { ...attributes, onsubmit: (event) => { event.preventDefault(); onsubmit(event.target); } }, ...children);

export const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), ...children);

const BLANK = "\u2013";
const grouped = new Intl.NumberFormat("en");
export const fixed = (value, digits) =>
  value == null ? BLANK : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
export const percent = (value, digits = 1) => (value == null ? BLANK : `${(100 * value).toFixed(digits)}%`);
export const whole = (value) => grouped.format(value);

const COLOURS = ["#1f5fa8", "#c2570c", "#2e8540", "#8a4fbf", "#b42318", "#0e8a96", "#8a6d00", "#c23b8b", "#55606b", "#5b8c00"];
export const colourOf = (bin) => COLOURS[(bin - 1) % COLOURS.length];
export const chip = (bin) => html("span", { class: "chip", style: { background: colourOf(bin) } }, bin);

// One of a few choices. They are radio buttons, so the arrow keys work.
export function choice(key, options, chosen, onchoose) {
  return html("span", { class: "choice", role: "radiogroup" }, Object.entries(options).map(([value, label]) =>
    html("label", {}, html("input", {
      type: "radio", name: key, "data-key": `${key} ${value}`, checked: value === chosen, onchange: () => onchoose(value),
    }), label)));
}
