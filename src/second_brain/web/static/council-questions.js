// The question that is open, and those that are settled and can be revisited.
import { openNote } from "./note.js";
import { draftField, h } from "./ui.js";
import { badge, button, clearField, submitButton, textForm } from "./workbench.js";

const BASES = { request: "from your request", notes: "from your notes", skipped: "assumed" };

const settlementOf = (session, question) => [...session.answers, ...session.assumptions].find((each) => each.question_id === question.id);

export function openQuestion(session) {
  if (session.status !== "clarifying") return null;
  if (session.revisiting) return session.questions.find((question) => question.id === session.revisiting);
  return session.questions.find((question) => question.round <= session.rounds && !settlementOf(session, question));
}

export function questionCard(session, question, move) {
  const field = h("textarea", { rows: "2", maxlength: "4000", "aria-label": "Your answer", "aria-describedby": "council-question", placeholder: "Answer in your own words" });
  draftField(field, `council/${session.session_id}/${question.id}`);
  const answer = async (text) => (await move({ answer: text })) && clearField(field);
  const before = settlementOf(session, question);
  const skips = before
    ? [button("Keep it as it is", () => move({ skip: true }))]
    : [button("Skip", () => move({ skip: true })), button("Skip all", () => move({ skip: "all" }))];
  const askers = new Intl.ListFormat("en-GB").format(question.asked_by);
  const otherwise = before ? `So far: ${before.text} A new answer reruns the debate.` : question.if_skipped && `If you skip: ${question.if_skipped}`;
  return h(
    "section",
    { class: "card bench-column council-question", "aria-label": "Question" },
    h("p", { class: "muted bench-small" }, `${askers} ${question.asked_by.length > 1 ? "ask" : "asks"}`),
    h("h2", { id: "council-question" }, question.text),
    h("p", { class: "muted" }, question.why),
    question.options.length ? h("div", { class: "row" }, ...question.options.map((option) => button(option, () => answer(option)))) : "",
    textForm(field, answer, h("div", { class: "row" }, submitButton("Answer"), ...skips)),
    otherwise ? h("p", { class: "muted bench-small" }, otherwise) : "",
  );
}

export function settledQuestions(session, move, locked) {
  const rows = session.questions.flatMap((question) => {
    const settled = settlementOf(session, question);
    if (!settled) return [];
    const basis = settled.source ? button(BASES.notes, () => openNote(settled.source), { class: "badge info" }) : settled.basis && badge(BASES[settled.basis], "warn");
    const revisit = button("Revisit", () => move({ revisit: question.id }), { "aria-label": `Revisit: ${question.text}` });
    revisit.disabled = locked;
    return h("li", {}, h("div", {}, h("div", { class: "muted bench-small" }, question.text), h("div", {}, settled.text, " ", basis || "")), revisit);
  });
  return rows.length > 0 && h("ul", { class: "card council-settled", "aria-label": "Answers and assumptions" }, ...rows);
}
