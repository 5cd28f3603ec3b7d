// The bins as they are, which can be typed in, and as they were.

import { button, chip, fixed, form, html, percent, whole } from "./dom.js";

const heads = (...names) => html("thead", {}, html("tr", {}, names.map((name) =>
  name === false ? null : html("th", { class: name === "Bin" ? "label" : "" }, name))));

const cells = (...contents) => contents.map((content) => html("td", {}, content));

function entry(key, label, value, send, kind = "") {
  return html("input", {
    class: kind, "data-key": key, "aria-label": label, value, inputmode: "decimal", autocomplete: "off",
    title: value, style: { width: `${Math.min(Math.max(7, value.length), 11)}ch` },
    onchange: (event) => send(event.target.value),
    onkeydown: (event) => event.key === "Escape" && (event.target.value = value),
  });
}

export function binsTable({ now, type }, edit) {
  const isNumber = type === "number";
  const ticked = new Set();
  const merge = button("merge", "Merge ticked bins", () => edit({ do: "merge", bins: [...ticked].sort((a, b) => a - b) }, "tick 1"), { disabled: true });

  function row({ bin, label, cut, count, share, bad_rate, woe, observed_woe, iv, override }) {
    const tick = html("input", {
      type: "checkbox", "data-key": `tick ${bin}`, "aria-label": `Tick bin ${bin}`,
      onchange() {
        ticked[tick.checked ? "add" : "delete"](bin);
        merge.disabled = ticked.size < 2;
      },
    });
    const setWoe = (text) => edit({ do: "woe", bins: [bin], text });
    return html("tr", { class: count ? "" : "muted" },
      html("td", { class: "label" }, html("label", {}, tick, chip(bin), html("span", {}, label))),
      isNumber && cells(cut && entry(`cut ${bin}`, `Upper cut of bin ${bin}`, cut, (text) => edit({ do: "shift", bins: [bin], text }))),
      cells(whole(count), percent(share), percent(bad_rate), [
        entry(`woe ${bin}`, `WOE of bin ${bin}`, fixed(woe, 4), setWoe, override ? "override" : ""),
        override && html("small", {}, `seen ${fixed(observed_woe, 4)} `,
          button(`woe ${bin}`, "×", () => setWoe(""), { class: "quiet", "aria-label": `Remove the override of bin ${bin}` })),
      ], fixed(iv, 4)));
  }

  const adding = form((sent) => edit({ do: "split", text: sent.elements.cut.value }), {},
    html("input", { name: "cut", "data-key": "new cut", "aria-label": "New cut", placeholder: "New cut", required: true, inputmode: "decimal", autocomplete: "off", size: 10 }),
    html("button", { "data-key": "add cut" }, "Add cut"));
  return [
    html("table", { id: "bins", class: type },
      heads("Bin", isNumber && "Cut", "Rows", "Share", "Bad rate", "WOE", "IV"), html("tbody", {}, now.table.map(row))),
    html("div", { class: "row" }, merge, isNumber && adding),
  ];
}

// Bins that the edit has changed stand out.
export function earlierTable(earlier, { now, type }) {
  const mark = ({ label, woe }) => JSON.stringify([label, woe]);
  const kept = new Set(now.table.map(mark));
  return html("table", { id: "earlier", class: type }, heads("Bin", "Share", "Bad rate", "WOE"),
    html("tbody", {}, earlier.table.map((row) => html("tr", { class: kept.has(mark(row)) ? "muted" : "differs" },
      html("td", { class: "label" }, row.label),
      cells(percent(row.share), percent(row.bad_rate), fixed(row.woe, 4))))));
}

export function measures(now, earlier) {
  const tile = (key, name, show) => {
    const [value, was] = [show(now[key]), show(earlier[key])];
    return html("p", { id: key }, name, html("b", {}, value), value !== was && html("small", {}, `was ${was}`));
  };
  return html("div", { class: "tiles" },
    tile("iv", "IV", (value) => fixed(value, 4)),
    tile("gini", "Gini", (value) => fixed(value, 3)),
    tile("ks", "KS", (value) => fixed(value, 3)),
    tile("trend", "Bad rate", (value) => value || "\u2013"));
}

export function checks(variable, edit) {
  if (!variable.checks.length) return html("p", { id: "checks", class: "muted" }, "No open checks.");
  return html("ul", { id: "checks" }, variable.checks.map(({ check, severity, message, fix }) =>
    html("li", {}, html("b", { class: severity }, severity), html("span", {}, message),
      fix && button(`fix ${check}`, "Apply fix", () => edit({ do: "fix", text: check }), { title: fix, "aria-label": `Fix: ${message}` }))));
}
