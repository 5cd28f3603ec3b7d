// The page of one variable.

import { binsChart } from "./chart.js";
import { button, card, choice, html } from "./dom.js";
import { movingForm, rulesForm } from "./forms.js";
import { MEASURES, periodsChart } from "./periods.js";
import { binsTable, checks, earlierTable, measures } from "./tables.js";

const AROUND_A_CHART = 68;
const EARLIER = { before: "Before the last edit", opened: "As opened" };
const NOT_OVER_TIME = "These bins were not counted by period. Cuts at the handles of the chart were.";
const chosen = { earlier: "before", measure: "bad_rate" };

export function drawVariable(main, variable, isChanged, edit, focusKey) {
  const choose = (what) => (value) => {
    chosen[what] = value;
    drawVariable(main, variable, isChanged, edit);
  };
  const { name, type, dropped, now } = variable;
  const [earlier, room] = [variable[chosen.earlier], main.clientWidth - AROUND_A_CHART];
  const shifting = type === "number" ? "; drag a cut to move it. Keys: ← →, Enter, Shift+← →." : ". Keys: ← → and Enter.";
  redraw(main, name, focusKey, [
    html("div", { class: "title" },
      html("h1", {}, name, dropped && html("small", {}, " dropped")),
      measures(now, earlier),
      button("reset", "Reset", () => edit({ do: "reset" }), { disabled: !isChanged, title: "Take back every edit of this variable" }),
      button("keep", dropped ? "Restore" : "Drop", () => edit({ do: dropped ? "restore" : "drop" }))),
    html("fieldset", { disabled: dropped },
      html("section", { class: "card" }, binsChart(variable, room, edit),
        html("p", { class: "muted hint" }, `Dots are fine bins, and lines the bins. Click + to split, and × to merge${shifting}`)),
      // Under the chart, so that its handles stay put when a check comes or goes.
      html("section", { class: "card" }, checks(variable, edit)),
      html("div", { class: "pair wide" },
        card("Bins", binsTable(variable, edit)),
        card(choice("earlier", EARLIER, chosen.earlier, choose("earlier")), earlierTable(earlier, variable))),
      variable.periods && card(["Over time", choice("measure", MEASURES, chosen.measure, choose("measure"))],
        periodsChart(variable, chosen.measure, room)),
      variable.has_periods && !variable.periods && card("Over time", html("p", { class: "muted" }, NOT_OVER_TIME)),
      html("div", { class: "pair" },
        card(type === "number" ? "Codes and missing values" : "Categories", movingForm(variable, edit)),
        card("Rules", rulesForm(variable, edit)))),
  ]);
}

// The focus and the scrolling stay where they were, as long as it is the same variable.
function redraw(main, name, focusKey, children) {
  const isSame = main.dataset.name === name;
  const hadFocus = main.contains(document.activeElement);
  const key = focusKey ?? (hadFocus ? document.activeElement.dataset.key : null);
  const scrolled = new Map([...main.querySelectorAll("[data-scroll]")].map((part) => [part.dataset.scroll, [part.scrollLeft, part.scrollTop]]));
  const top = main.scrollTop;
  main.replaceChildren(...children);
  main.dataset.name = name;
  main.scrollTop = isSame ? top : 0;
  for (const part of isSame ? main.querySelectorAll("[data-scroll]") : []) part.scrollTo(...(scrolled.get(part.dataset.scroll) ?? [0, 0]));
  if (!hadFocus && !focusKey) return;
  const controls = [...main.querySelectorAll("[data-key]:not(:disabled)")];
  const found = controls.find((control) => control.dataset.key === key);
  (found ?? main.querySelector(".handle") ?? controls[0]).focus({ preventScroll: true });
}
