// Ask why each variable changed, save, and offer the settings file.

import { button, byId, form, html } from "./dom.js";

export function askForReasons(changed, output, post) {
  const dialog = byId("saving");
  const title = (text) => html("h2", { id: "saving-title" }, text);
  const close = (label) => button("close", label, () => dialog.close());
  const refusal = html("p", { class: "refusal", role: "alert" });
  const submit = html("button", { class: "primary" }, "Save");
  const reasons = () => Object.fromEntries(changed.map(({ name }, index) => [name, inputs[index].value]));
  const inputs = changed.map((variable) => html("input", {
    value: variable.reason, required: true, maxlength: 10000, placeholder: "Why?", "aria-label": `Reason for ${variable.name}`,
    oninput: (event) => { variable.reason = event.target.value; },
    onchange: () => post("explain", { reasons: reasons() }).catch(() => {}),  // Saving sends them again.
  }));

  async function save() {
    submit.disabled = true;
    try {
      await post("save", { reasons: reasons() });
    } catch (error) {
      refusal.textContent = error.message;
      submit.disabled = false;
      return;
    }
    const download = html("a", { href: "settings", download: true, class: "primary" }, "Download settings.toml");
    dialog.replaceChildren(title("Saved"),
      html("p", {}, "The new model, its report and its log are in ", html("code", {}, output), "."),
      html("p", {}, "The settings file gives these bins again on any rows: pass it to ", html("code", {}, "fit --config"), "."),
      html("div", { class: "row end" }, close("Go on editing"), download));
    download.focus();
  }

  dialog.replaceChildren(form(save, {}, title("Save a new model"),
    html("p", { class: "muted" }, "It goes to ", html("code", {}, output), ". Each reason is kept in its log."),
    html("div", { class: "scrolls" }, changed.map(({ name, edits }, index) =>
      html("label", { class: "reason" }, html("b", {}, name), html("code", {}, edits.join("; ")), inputs[index]))),
    refusal,
    html("div", { class: "row end" }, close("Cancel"), submit)));
  dialog.showModal();
}
