// Send each request to Python, and show what comes back.

import { byId, whole } from "./dom.js";
import { VariableList } from "./list.js";
import { askForReasons } from "./saving.js";
import { drawVariable } from "./variable.js";

const GONE = "The editor has stopped. Your edits are in its draft: run the same command, and open the new link.";
let page = null;
let about = null;
let wanted = null;
let isBusy = false;

async function call(path, body) {
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, sending).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  const answer = await response.json();
  if (response.status === 409) draw(await call(`state?${new URLSearchParams({ name: page.variable.name })}`));
  if (!response.ok) throw new Error(answer.refusal);
  return answer;
}

async function post(path, more, focusKey) {
  const answer = await call(path, { version: page.version, shown: page.variable.name, ...more });
  if (answer.variable) draw(answer, focusKey);
}

// One at a time: until the answer comes, the bin numbers on the page may be out of date.
async function attempt(work) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  try {
    await work();
  } catch (error) {
    byId("refusal").textContent = error.message;
    byId("refusal").hidden = false;
  }
  document.body.ariaBusy = isBusy = false;
  if (wanted != null) show(wanted);
}

const edit = (request, focusKey) =>
  attempt(() => post("edit", { request: { variable: page.variable.name, ...request } }, focusKey));

function show(name) {
  wanted = name;
  attempt(async () => {
    wanted = null;
    draw(await call(`variable?${new URLSearchParams({ name, version: page.version })}`));
  });
}

function draw(answer, focusKey) {
  page = answer;
  about = answer.about ?? about;
  const { name } = page.variable;
  const changed = page.changed.map((variable) => variable.name);
  history.replaceState(null, "", `#${new URLSearchParams({ name })}`);
  document.title = `${name} · Bin editor`;
  byId("about").textContent = `${about.source.split(/[/\\]/).at(-1)} · target ${about.target} · ${whole(about.rows)} rows`;
  byId("about").title = about.source;
  byId("standing").textContent = page.is_unsaved ? `${changed.length} changed, not saved` : page.is_saved && changed.length ? "Saved" : "";
  byId("settings").hidden = !page.is_saved || page.is_unsaved || !changed.length;
  byId("undo").disabled = !page.can_undo;
  byId("redo").disabled = !page.can_redo;
  byId("reset-all").disabled = byId("save").disabled = !changed.length;
  byId("refusal").hidden = true;
  drawVariable(byId("variable"), page.variable, changed.includes(name), edit, focusKey);
  list.update(page.rows, name, changed);
}

const list = new VariableList(show, edit);
byId("undo").onclick = () => attempt(() => post("undo"));
byId("redo").onclick = () => attempt(() => post("redo"));
byId("reset-all").onclick = () => edit({ do: "reset", variable: null });
byId("save").onclick = () => askForReasons(page.changed, about.output, post);
byId("refusal").onclick = () => { byId("refusal").hidden = true; };

addEventListener("keydown", (event) => {
  if (byId("saving").open) return;
  const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
  const field = event.target.matches("input:not([type=checkbox], [type=radio])") ? event.target : null;
  // Text that has not been sent yet has an undo of its own.
  const isTyping = field && field.value !== field.defaultValue;
  const target = {
    "ctrl+s": "save",
    ...(isTyping ? {} : { "ctrl+z": event.shiftKey ? "redo" : "undo", "ctrl+y": "redo" }),
    ...(field ? {} : { "/": "search" }),
  }[key];
  if (key === "escape") byId("refusal").hidden = true;
  if (!target) return;
  event.preventDefault();
  byId(target)[target === "search" ? "focus" : "click"]();
});

let width = innerWidth;
addEventListener("resize", () => {
  if (page && width !== innerWidth) draw({ ...page, rows: [] });
  width = innerWidth;
});
attempt(async () => draw(await call(`state?${location.hash.slice(1)}`)));
