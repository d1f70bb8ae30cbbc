// The question that is open, those that are settled and can be revisited, and answers that came too late.
import { openNote } from "./note.js";
import { draftField, h } from "./ui.js";
import { badge, button, clearField, notice, submitButton, textForm } from "./workbench.js";

const BASES = { request: "from your request", notes: "from your notes", skipped: "assumed" };
const NOT_KNOWN = "Not known";

const settlementOf = (session, question) => [...session.answers, ...session.assumptions].find((each) => each.question_id === question.id);

/** A skipped question is not known. In councils of the first release, its default was assumed. */
export const isUnknown = ({ basis, text }) => basis === "skipped" && text.startsWith(`${NOT_KNOWN}: `);

const standing = (settlement) => (isUnknown(settlement) ? NOT_KNOWN : settlement.text);

function answerField(session, question, attributes = {}) {
  return draftField(h("textarea", { rows: "2", maxlength: "4000", ...attributes }), `council/${session.session_id}/${question.id}`);
}

/** The answer stays a draft until the council has taken it. */
async function sendAnswer(field, answer, move) {
  field.value = answer;
  field.dispatchEvent(new Event("input"));
  if (await move()) clearField(field);
}

export function openQuestion(session) {
  if (session.status !== "clarifying") return null;
  if (session.revisiting) return session.questions.find((question) => question.id === session.revisiting);
  return session.questions.find((question) => question.round <= session.rounds && !settlementOf(session, question));
}

export function questionCard(session, question, move) {
  const field = answerField(session, question, { "aria-label": "Your answer", "aria-describedby": "council-question", placeholder: "Answer in your own words" });
  const answer = (text) => sendAnswer(field, text, () => move({ answer: text }));
  const skipping = (label, skip) =>
    button(label, () => {
      clearField(field);
      move({ skip });
    });
  const before = settlementOf(session, question);
  const skips = before ? [skipping("Keep it as it is", true)] : [skipping("Skip", true), skipping("Skip all", "all")];
  const askers = new Intl.ListFormat("en-GB").format(question.asked_by);
  const otherwise = before ? `So far: ${standing(before).replace(/[^.!?…]$/, "$&.")} A new answer reruns the debate.` : "A question that you skip is recorded as not known.";
  return h(
    "section",
    { class: "card bench-column council-question", "aria-label": "Question" },
    h("p", { class: "muted bench-small" }, `${askers} ${question.asked_by.length > 1 ? "ask" : "asks"}`),
    h("h2", { id: "council-question" }, question.text),
    h("p", { class: "muted" }, question.why),
    question.options.length ? h("div", { class: "row" }, ...question.options.map((option) => button(option, () => answer(option)))) : "",
    textForm(field, answer, h("div", { class: "row" }, submitButton("Answer"), ...skips)),
    h("p", { class: "muted bench-small" }, otherwise),
  );
}

/** For a region list: what was typed in this tab for questions that were settled elsewhere. */
export function lateAnswers(session, move, redraw) {
  return session.questions.flatMap((question) => {
    const settled = settlementOf(session, question);
    const typed = answerField(session, question).value.trim();
    const wasTaken = session.turns.some(({ kind, data }) => kind === "answer" && data.questions.includes(question.id) && data.typed === typed);
    if (!typed || wasTaken || !settled || question === openQuestion(session)) return [];
    return { key: question.id, data: settled, draw: () => lateAnswer(session, question, move, redraw) };
  });
}

function lateAnswer(session, question, move, redraw) {
  const field = answerField(session, question, { "aria-label": "Your unsent answer" });
  const use = (answer) => sendAnswer(field, answer, () => move({ revisit: question.id, answer }));
  const discard = button("Discard it", () => {
    clearField(field);
    redraw();
  });
  return notice(
    "warn",
    h("p", { role: "alert" }, h("strong", {}, "Your answer was not sent. "), "Another window has settled this question."),
    h("p", { class: "muted bench-small" }, question.text),
    textForm(field, use, h("div", { class: "row" }, submitButton("Use my answer instead"), discard)),
  );
}

export function settledQuestions(session, move, locked) {
  const rows = session.questions.flatMap((question) => {
    const settled = settlementOf(session, question);
    if (!settled) return [];
    const basis = settled.source ? button(BASES.notes, () => openNote(settled.source), { class: "badge info" }) : settled.basis && badge(BASES[settled.basis], "warn");
    const outcome = isUnknown(settled) ? badge("not known", "warn") : [settled.text, " ", basis];
    const revisit = button("Revisit", () => move({ revisit: question.id }), { "aria-label": `Revisit: ${question.text}` });
    revisit.disabled = locked;
    return h("li", {}, h("div", {}, h("div", { class: "muted bench-small" }, question.text), h("div", {}, outcome)), revisit);
  });
  return rows.length > 0 && h("ul", { class: "card council-settled", "aria-label": "Answers and assumptions" }, ...rows);
}
