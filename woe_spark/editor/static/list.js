// The list of variables. Rows are kept between changes, since there may be thousands.

import { byId, fixed, html, whole } from "./dom.js";

const WEIGHTS = { high: 1e6, medium: 1e3, low: 1 };
const names = new Intl.Collator(undefined, { numeric: true });
const severity = (row) => row.checks.reduce((sum, found) => sum + WEIGHTS[found], 0);
const ORDERS = {
  name: (a, b) => names.compare(a.name, b.name),
  iv: (a, b) => (b.iv ?? -1) - (a.iv ?? -1),
  checks: (a, b) => severity(b) - severity(a),
  kept: (a, b) => a.dropped - b.dropped,
};

export class VariableList {
  #items = new Map();
  #order = { by: "iv", sign: 1 };
  #marked = [];

  constructor(show, edit) {
    this.show = show;
    this.edit = edit;
    byId("search").addEventListener("input", () => this.#filter());
    byId("search").addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === "ArrowDown") this.#open(event, this.#visible()[0]);
    });
    byId("variables").addEventListener("keydown", (event) => {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      const visible = by ? this.#visible() : [];
      this.#open(event, visible[visible.indexOf(event.target.closest("li")) + by]);
    });
    for (const head of document.querySelectorAll("[data-sort]")) {
      head.addEventListener("click", () => {
        const by = head.dataset.sort;
        this.#order = { by, sign: by === this.#order.by ? -this.#order.sign : 1 };
        this.#sort();
      });
    }
  }

  // An edit does not sort the list again, so the next variable stays the next.
  update(rows, shown, changed) {
    const isFirst = !this.#items.size;
    for (const row of rows) this.#fill(this.#items.get(row.name) ?? this.#add(row.name), row);
    if (isFirst) this.#sort();
    if (rows.length) this.#count();
    for (const item of this.#marked) this.#mark(item, false, false);
    this.#marked = [shown, ...changed].map((name) => this.#items.get(name));
    for (const item of this.#marked) this.#mark(item, item.row.name === shown, changed.includes(item.row.name));
    this.#items.get(shown).element.scrollIntoView({ block: "nearest" });
  }

  #add(name) {
    const item = {
      opener: html("button", { class: "name", title: name, tabindex: -1, onclick: () => this.show(name) }, name),
      iv: html("span"),
      checks: html("span"),
      keep: html("input", {
        type: "checkbox", tabindex: -1, "aria-label": `Keep ${name}`,
        onclick: (event) => {
          event.preventDefault();
          this.edit({ do: item.row.dropped ? "restore" : "drop", variable: name });
        },
      }),
    };
    item.element = html("li", {}, item.opener, item.iv, item.checks, item.keep);
    this.#items.set(name, item);
    return item;
  }

  #fill(item, row) {
    item.row = row;
    item.iv.textContent = fixed(row.iv, 3);
    item.checks.replaceChildren(row.checks.length ? html("b", { class: row.checks[0], title: row.checks.join(", ") }, row.checks.length) : "");
    item.keep.checked = !row.dropped;
    item.element.classList.toggle("dropped", row.dropped);
  }

  #mark(item, isShown, isChanged) {
    item.element.classList.toggle("shown", isShown);
    item.element.classList.toggle("changed", isChanged);
    item.opener.ariaCurrent = isShown;
    item.opener.tabIndex = item.keep.tabIndex = isShown ? 0 : -1;
  }

  #sort() {
    const { by, sign } = this.#order;
    const items = [...this.#items.values()].sort((a, b) => sign * ORDERS[by](a.row, b.row) || ORDERS.iv(a.row, b.row));
    byId("variables").replaceChildren(...items.map((item) => item.element));
    for (const head of document.querySelectorAll("[data-sort]")) {
      head.dataset.arrow = head.dataset.sort !== by ? "" : (by === "name") === (sign > 0) ? " ▴" : " ▾";
    }
  }

  #filter() {
    const words = byId("search").value.trim().toLowerCase();
    for (const { element, row } of this.#items.values()) element.hidden = !row.name.toLowerCase().includes(words);
    this.#count();
  }

  #count() {
    const [all, visible] = [this.#items.size, this.#visible().length];
    const kept = [...this.#items.values()].filter((item) => !item.row.dropped).length;
    byId("listed").textContent = `${whole(kept)} of ${whole(all)} kept${visible < all ? `; ${whole(visible)} found` : ""}`;
  }

  #visible() {
    return [...byId("variables").children].filter((element) => !element.hidden);
  }

  #open(event, element) {
    if (!element) return;
    event.preventDefault();
    element.firstChild.focus();
    element.firstChild.click();
  }
}
