// The limits on what a question searches, and how hard.

import { counted, draftField, h } from "./ui.js";

const FIELDS = {
  since: ["From", { type: "date" }],
  until: ["Up to", { type: "date" }],
  folder: ["Folder", { placeholder: "work/meetings" }],
  tags: ["Tags", { placeholder: "home, admin" }],
  file_type: ["File type", { placeholder: "pdf" }],
};
const MODES = { conversation: "Balanced", fast: "Fast", accurate: "Accurate" };

/** Gives the `element`, the `request()` fields that it stands for, and `clear()`. */
export function filterMenu() {
  const inputs = Object.entries(FIELDS).map(([name, [, attributes]]) => draftField(h("input", { name, ...attributes }), `filter:${name}`));
  const mode = draftField(h("select", {}, Object.entries(MODES).map(([value, label]) => h("option", { value }, label))), "mode");
  const summary = h("summary", {});
  const filled = () => inputs.filter((input) => input.value.trim());

  function describe() {
    const count = filled().length;
    summary.textContent = count ? `${counted(count, "filter")} on` : "Filters";
    summary.classList.toggle("on", count > 0);
  }

  function clear() {
    for (const input of inputs) {
      input.value = "";
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  function request() {
    const read = ({ name, value }) => [name, name === "tags" ? (value.match(/[^\s,#][^\s,]*/g) ?? []) : value.trim()];
    return { mode: mode.value, filters: filled().length ? Object.fromEntries(filled().map(read)) : null };
  }

  const panel = h(
    "div",
    { class: "card" },
    inputs.map((input) => h("label", {}, FIELDS[input.name][0], input)),
    h("label", {}, "Mode", mode),
    h("button", { type: "button", class: "link", onclick: clear }, "Clear filters"),
  );
  describe();
  return { element: h("details", { class: "menu filters", oninput: describe }, summary, panel), request, clear };
}
