// The form that convenes a council.
import { draftField, h } from "./ui.js";
import { clearField, noChatModel, submitButton, textForm } from "./workbench.js";

const LIST_MARK = /^\s*(?:[-*•]|\d+[.)])\s+/;

export function opening(asked, status, send) {
  const request = h("textarea", { rows: "3", maxlength: "4000", "aria-label": "What should the council decide?", placeholder: "Should we move billing off the monolith?" });
  const courses = h("textarea", { rows: "3", "aria-label": "Options, one a line", placeholder: "One a line, up to eight. If you give none, the council finds its own." });
  draftField(request, "council");
  draftField(courses, "council-options");
  request.value = asked ?? request.value;
  const choice = h("details", { class: "council-choice", open: Boolean(courses.value) }, h("summary", { class: "muted bench-small" }, "Options to choose among"), courses);
  const asks = h("input", { type: "checkbox", checked: "" });
  const depth = h("select", { value: "normal" }, ["brief", "normal", "deep"].map((name) => h("option", { value: name }, name)));
  const settings = h("div", { class: "row council-options" }, submitButton("Convene the council"), h("label", {}, asks, " Ask me questions first"), h("label", {}, "Depth ", depth));
  const options = () => courses.value.split("\n").map((line) => line.replace(LIST_MARK, "").trim()).filter(Boolean);
  return {
    parts: [
      h("h1", {}, "What should the council decide?"),
      h("p", { class: "muted" }, "For a decision that no note settles. A few personas ask what is unclear, debate while citing your notes, and give one answer with the dissent kept."),
      status.chat_model ? "" : noChatModel("The council can gather evidence, but cannot debate."),
      textForm(request, (text) => send({ request: text, options: options(), interactive: asks.checked, depth: depth.value }), choice, settings),
    ],
    focus: () => request.focus(),
    clear: () => [request, courses].forEach(clearField),
  };
}
