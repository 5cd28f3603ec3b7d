// Move values between bins, and bin again by other rules.

import { chip, form, html, percent, whole } from "./dom.js";

const MOST_SHOWN = 150;

export function movingForm({ members, now }, edit) {
  const ticked = new Set();
  const body = html("tbody");
  const more = html("p", { class: "muted" });

  function row({ key, label, is_value, bin, count, bad_rate }) {
    const tick = html("input", {
      type: "checkbox", "data-key": `member ${key}`, checked: ticked.has(key),
      onchange: () => ticked[tick.checked ? "add" : "delete"](key),
    });
    return html("tr", {},
      html("td", { class: "label" }, html("label", {}, tick, html(is_value ? "span" : "i", {}, label === "" ? '""' : label))),
      [chip(bin), whole(count), percent(bad_rate)].map((content) => html("td", {}, content)));
  }

  function list(words) {
    const found = members.filter(({ label }) => label.toLowerCase().includes(words.toLowerCase()));
    body.replaceChildren(...found.slice(0, MOST_SHOWN).map(row));
    more.textContent = found.length > MOST_SHOWN ? `${whole(found.length - MOST_SHOWN)} more; search to find them.` : "";
  }

  list("");
  const target = html("select", { "data-key": "target", "aria-label": "Bin to move to" },
    now.table.map(({ bin, label }) => html("option", { value: bin }, `${bin}: ${label.slice(0, 40)}`)),
    html("option", { value: "" }, "a bin of its own"));
  return form(() => edit({ do: "move", members: [...ticked], bins: target.value ? [Number(target.value)] : [] }), { id: "moving" },
    members.length > 8 && html("input", {
      type: "search", placeholder: "Search values", "aria-label": "Search values", oninput: (event) => list(event.target.value),
    }),
    html("div", { class: "scrolls", "data-scroll": "members" }, html("table", {},
      html("thead", {}, html("tr", {}, html("th", { class: "label" }, "Value"), ["Bin", "Rows", "Bad rate"].map((name) => html("th", {}, name)))),
      body), more),
    html("div", { class: "row" }, "Move ticked to", target, html("button", { "data-key": "move" }, "Move")));
}

export function rulesForm({ rules }, edit) {
  const fields = new Map(rules.map((rule) => [rule, field(rule)]));
  const method = fields.get(rules[0]);
  const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value);

  function enable() {
    for (const [rule, input] of fields) input.disabled = !rule.methods.includes(method.value);
  }

  // Only what was changed is sent, so that the log says just that.
  function send() {
    const changed = [...fields].filter(([rule, input]) => !input.disabled && String(valueOf(input)) !== String(rule.value));
    edit({ do: "rebin", rules: { method: method.value, ...Object.fromEntries(changed.map(([rule, input]) => [rule.name, valueOf(input)])) } });
  }

  method.addEventListener("change", enable);
  enable();
  return form(send, { id: "rules" },
    html("div", { class: "fields" }, [...fields].map(([rule, input]) => html("label", { title: rule.help }, html("span", {}, rule.label), input))),
    html("div", { class: "row" }, html("button", { "data-key": "rebin" }, "Bin again"),
      html("span", { class: "muted" }, "This replaces cuts and groups made by hand.")));
}

function field({ name, value, choices }) {
  const named = { name, "data-key": `rule ${name}` };
  if (typeof value === "boolean") return html("input", { ...named, type: "checkbox", checked: value });
  if (!choices.length) return html("input", { ...named, value, autocomplete: "off" });
  return html("select", named, choices.map((choice) => html("option", { selected: choice === value }, choice)));
}
