// What the Council and Plans views share: the frame with its history, forms, and a few small parts.
import { historyList } from "./history.js";
import { h, message } from "./ui.js";

/** Fills `main`. Gives the element for the view's content, and a way to list the history again. */
export function workbench(main, { kind, route, fresh, earlier }) {
  const content = h("div", { class: "bench-content" });
  const list = h("div", {});
  const history = h("details", {}, h("summary", {}, earlier), list);
  const side = h("aside", { class: "bench-side" }, h("a", { class: "button bench-new", href: `#/${route}` }, fresh), history);
  main.replaceChildren(h("div", { class: "bench-frame" }, h("div", { class: "bench" }, side, content)));
  history.open = getComputedStyle(side).position === "sticky";
  return { content, listHistory: (id) => list.replaceChildren(historyList(kind, route, id)) };
}

/** Enter in `field` submits, and Shift+Enter begins a new line. */
export function textForm(field, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    if (field.value.trim()) submit(field.value.trim());
    else field.focus();
  };
  const form = h("form", { class: "bench-form", onsubmit }, field, ...children);
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return form;
}

/** Empties a field and its draft. */
export function clearField(field) {
  field.value = "";
  field.dispatchEvent(new Event("input"));
}

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

export const submitButton = (label) => h("button", { type: "submit", class: "primary" }, label);

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const working = (text) => h("p", { class: "bench-working muted" }, text);

export const notice = (tone, ...children) => h("div", { class: `bench-notice ${tone}` }, ...children);

export const failure = (text, ...children) => notice("bad", h("p", { role: "alert" }, message(text)), ...children);

export function noChatModel(consequence) {
  const advice = message(" Set `ANTHROPIC_API_KEY`, or `SECOND_BRAIN_MODEL` and `SECOND_BRAIN_BASE_URL`, and run `brain web` again. ");
  return notice("warn", h("p", {}, h("strong", {}, "No chat model is set. "), consequence, ...advice, h("a", { href: "#/library" }, "How to get started")));
}

/** A heading over a list, or nothing if there are no items. */
export function listed(title, items, tag = "ul") {
  if (!items.length) return "";
  return h("section", { class: "bench-list" }, h("h3", {}, title), h(tag, {}, ...items.map((item) => h("li", {}, item))));
}
