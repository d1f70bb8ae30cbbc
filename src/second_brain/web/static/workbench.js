// What the Council and Plans views share: the frame with its history, forms, and a few small parts.
import { historyList } from "./history.js";
import { h, message } from "./ui.js";

const LONGEST_TITLE = 100;
export const PAUSE_MILLISECONDS = 1000;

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

/** The second click of a double click is dropped, since by then another button may stand where this one did. */
export function button(label, press, attributes = {}) {
  return h("button", { type: "button", onclick: (event) => event.detail > 1 || press(), ...attributes }, label);
}

/** Asks before something that cannot be undone. Esc, and the button that has the focus, keep things as they are. */
export function confirmed(question, consequence, yes, no) {
  const choices = h("div", { class: "row" }, button(no, () => dialog.close()), button(yes, () => dialog.close("yes"), { class: "bench-danger" }));
  const dialog = h("dialog", { class: "card bench-dialog", role: "alertdialog", "aria-label": question }, h("h2", {}, question), h("p", {}, consequence), choices);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** On one line, and cut between words. */
export function shortened(text, longest) {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= longest ? line : `${line.slice(0, longest).replace(/[\s,;:]+\S*$/, "").toWellFormed()}…`;
}

/** A view's heading. Text that is too long for one is given whole beneath it. */
export function title(text, attributes = {}) {
  const whole = text.length > LONGEST_TITLE ? h("p", { class: "bench-whole" }, text) : "";
  return [h("h1", attributes, shortened(text, whole ? LONGEST_TITLE / 2 : LONGEST_TITLE)), whole];
}

export const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));

export const submitButton = (label) => h("button", { type: "submit", class: "primary" }, label);

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const working = (text) => h("p", { class: "bench-working muted" }, text);

export const notice = (tone, ...children) => h("div", { class: `bench-notice ${tone}` }, ...children);

export const failure = (text, ...children) => notice("bad", h("p", { role: "alert" }, message(text)), ...children);

export function disconnected(error) {
  return notice("warn", h("p", { role: "alert" }, h("strong", {}, "Not connected. "), message(error.message), " Nothing is lost, and this page reconnects by itself."));
}

export function noChatModel(consequence) {
  const advice = message(" Set `ANTHROPIC_API_KEY`, or `SECOND_BRAIN_MODEL` and `SECOND_BRAIN_BASE_URL`, and run `brain web` again. ");
  return notice("warn", h("p", {}, h("strong", {}, "No chat model is set. "), consequence, ...advice, h("a", { href: "#/library" }, "How to get started")));
}

/** A heading over a list, or nothing if there are no items. */
export function listed(title, items, tag = "ul") {
  if (!items.length) return "";
  return h("section", { class: "bench-list" }, h("h3", {}, title), h(tag, {}, ...items.map((item) => h("li", {}, item))));
}
