// The Ask view: one conversation with the notes.

import { get, post } from "./api.js";
import { filterMenu } from "./filters.js";
import { addNotesGuide } from "./guides.js";
import { exchange } from "./reply.js";
import { clearError, counted, draftField, h, historyList, showError } from "./ui.js";
import { keepVerdict, verdictOf } from "./verdicts.js";

const MAX_QUERY_CHARACTERS = 4000;

const turnsOf = async (id) => (await get(`/api/conversations/${encodeURIComponent(id)}`)).turns;

export async function show(main, { id, query, status, signal }) {
  let sessionId = id;
  const log = h("div", { class: "log", role: "log", "aria-label": "Conversation" });
  const opening = id ? null : welcome(status);
  const progress = h("span", { class: "muted", role: "status" });
  const filters = filterMenu();
  const field = questionField();
  field.value = query.get("q") ?? field.value;
  const form = h("form", { onsubmit: submit }, field, h("button", { class: "primary" }, "Ask"));

  function submit(event) {
    event.preventDefault();
    if (field.value.trim()) ask(field.value.trim());
  }

  function draw(question, turn, verdict, filtered) {
    const unfilter = () => {
      filters.clear();
      ask(question);
    };
    return exchange(question, turn, verdict, { ask, unfilter: filtered ? unfilter : null });
  }

  function append(exchanges) {
    log.append(...exchanges);
    // An option answers the latest reply only.
    for (const option of log.querySelectorAll(".exchange:not(:last-child) .options button")) option.disabled = true;
    log.lastElementChild?.scrollIntoView({ block: "start" });
  }

  async function ask(question) {
    if (field.readOnly) return;
    field.readOnly = true;
    progress.textContent = "Searching your notes…";
    clearError();
    try {
      const limits = filters.request();
      const reply = await post("/api/chat", { query: question, session_id: sessionId, ...limits });
      sessionId = reply.session_id;
      // The stored turn has every cited source, even those beyond the reply's best five.
      const turn = (await turnsOf(sessionId)).findLast(({ role }) => role === "assistant");
      const drawn = await draw(question, turn, keepVerdict(turn, reply), limits.filters);
      if (signal.aborted) return;
      history.replaceState(null, "", `#/ask/${encodeURIComponent(sessionId)}`);
      if (field.value.trim() === question) field.value = "";
      opening?.remove();
      append([drawn]);
      field.focus({ preventScroll: true });
    } catch (error) {
      showError(error);
    } finally {
      field.readOnly = false;
      progress.textContent = "";
    }
  }

  const turns = id ? await turnsOf(id) : [];
  const filtered = filters.request().filters;
  const earlier = await Promise.all(
    turns.flatMap((turn, at) => (turn.role === "assistant" ? [draw(turns[at - 1]?.content ?? "", turn, verdictOf(id, turn), filtered)] : [])),
  );
  const tools = h("div", { class: "row tools" }, filters.element, earlierMenu(() => sessionId), newConversation(), progress);
  main.classList.add("ask");
  main.append(...[opening, log, h("div", { class: "composer" }, form, tools)].filter(Boolean));
  append(earlier);
  field.focus({ preventScroll: true });
}

function questionField() {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
  const attributes = { rows: 1, maxlength: MAX_QUERY_CHARACTERS, placeholder: "Ask your notes", "aria-label": "Question", onkeydown };
  return draftField(h("textarea", attributes), "ask");
}

function earlierMenu(currentId) {
  const panel = h("div", { class: "card" });
  const ontoggle = ({ target }) => target.open && panel.replaceChildren(historyList("conversation", "ask", currentId()));
  return h("details", { class: "menu", ontoggle }, h("summary", {}, "Earlier"), panel);
}

function newConversation() {
  return h("a", { class: "button quiet", href: "#/ask" }, "New conversation");
}

function welcome(status) {
  if (!status.notes) return h("div", { class: "welcome stack" }, h("h1", {}, "Welcome to Second Brain"), addNotesGuide(status));
  const key = (name, does) => h("span", {}, h("kbd", {}, name), ` ${does}`);
  return h(
    "div",
    { class: "welcome stack" },
    h("h1", {}, "What would you like to know?"),
    h("p", { class: "muted" }, `Answers come from your ${counted(status.notes, "note")}, with sources. If it is not there, you will be told so.`),
    h("p", { class: "row muted keys" }, key("Enter", "asks"), key("/", "goes to the question"), key("Esc", "closes a note")),
  );
}
