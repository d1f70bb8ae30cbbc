// The Ask view: one conversation with the notes.

import { get, post } from "./api.js";
import { filterMenu } from "./filters.js";
import { addNotesGuide } from "./guides.js";
import { historyList } from "./history.js";
import { poll } from "./poll.js";
import { region } from "./regions.js";
import { exchange } from "./reply.js";
import { lasting } from "./storage.js";
import { clearError, counted, draftField, h, showError } from "./ui.js";

const MAX_QUERY_CHARACTERS = 4000;

const turnsOf = async (id) => (await get(`/api/conversations/${encodeURIComponent(id)}`)).turns;

export async function show(main, { id, query, status, signal }) {
  let sessionId = id;
  const log = h("div", { class: "log", role: "log", "aria-label": "Conversation" });
  const progress = h("span", { class: "muted", role: "status" });
  const filters = filterMenu();
  const field = questionField();
  field.value = query.get("q") ?? field.value;
  const begun = new AbortController();
  const opening = id ? null : welcome(status, field, AbortSignal.any([signal, begun.signal]));
  const form = h("form", { onsubmit: submit }, field, h("button", { class: "primary" }, "Ask"));

  function submit(event) {
    event.preventDefault();
    if (field.value.trim()) ask(field.value.trim());
  }

  function draw(question, turn) {
    const unfilter = () => {
      filters.clear();
      ask(question.content);
    };
    return exchange(question, turn, { ask, unfilter });
  }

  function append(exchanges) {
    log.append(...exchanges);
    // An option, or asking for more, answers the latest reply only.
    for (const button of log.querySelectorAll(".exchange:not(:last-child) button.answers")) button.disabled = true;
    log.lastElementChild?.scrollIntoView({ block: "start" });
  }

  async function ask(question) {
    if (field.readOnly) return;
    field.readOnly = true;
    progress.textContent = "Searching your notes…";
    clearError();
    try {
      const limits = await filters.request();
      if (!limits) return;
      const reply = await post("/api/chat", { query: question, session_id: sessionId, ...limits });
      sessionId = reply.session_id;
      // The stored turn has every cited source, even those beyond the reply's best five.
      const drawn = await draw(...(await turnsOf(sessionId)).slice(-2));
      if (signal.aborted) return;
      history.replaceState(null, "", `#/ask/${encodeURIComponent(sessionId)}`);
      if (field.value.trim() === question) field.value = "";
      begun.abort();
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
  const earlier = await Promise.all(
    turns.flatMap((turn, at) => (turn.role === "assistant" ? [draw(turns[at - 1] ?? { content: "" }, withConfidence(id, turn))] : [])),
  );
  filters.restore(turns.at(-2)?.filters);
  const tools = h("div", { class: "row tools" }, filters.element, earlierMenu(() => sessionId), newConversation(), progress);
  main.classList.add("ask");
  main.append(...[opening, log, h("div", { class: "composer" }, form, tools)].filter(Boolean));
  append(earlier);
  field.focus({ preventScroll: true });
}

/** For a turn that was stored without it, the browser that asked may still have it. */
function withConfidence(sessionId, turn) {
  const kept = turn.confidence == null && lasting.read("verdicts")?.[`${sessionId} ${turn.timestamp}`];
  return kept ? { ...turn, ...kept, reason_code: kept.reason, embedded_fraction: kept.embedded, why: kept.signals } : turn;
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

/** It follows the library until `signal` aborts, so it moves on once there are notes, and hands the focus to `field`. */
function welcome(status, field, signal) {
  const element = region({ class: "welcome stack" });

  function draw(latest) {
    const hadFocus = element.contains(document.activeElement);
    element.update(latest.notes, () => (latest.notes ? invitation(latest) : firstSteps(latest)));
    if (hadFocus && latest.notes) field.focus();
  }

  draw(status);
  if (!status.notes) poll("/api/status", draw, signal);
  return element;
}

function firstSteps(status) {
  return [h("h1", {}, "Welcome to Second Brain"), addNotesGuide(status)];
}

function invitation({ notes }) {
  const key = (name, does) => h("span", {}, h("kbd", {}, name), ` ${does}`);
  return [
    h("h1", {}, "What would you like to know?"),
    h("p", { class: "muted" }, `Answers come from your ${counted(notes, "note")}, with sources. If it is not there, you will be told so.`),
    h("p", { class: "row muted keys" }, key("Enter", "asks"), key("/", "goes to the question"), key("Esc", "closes a note")),
  ];
}
