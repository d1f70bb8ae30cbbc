// How a council ends: its answer and those before it, or with no chat model the evidence alone.
import { post } from "./api.js";
import { cited, quotations, speaker, turn } from "./council-debate.js";
import { isUnknown } from "./council-questions.js";
import { citation } from "./note.js";
import { h, showError } from "./ui.js";
import { badge, button, listed } from "./workbench.js";

const STOPS = {
  unanimous: "everybody came to the same stance",
  settled: "no stance changed in the last cycle",
  ceiling: "it reached the ceiling on cycles before the stances settled",
  one_pass: "one pass was asked for",
  one_voice: "only one persona spoke",
  stopped: "it was asked to",
};
const EXCERPT_CHARACTERS = 220;

export function answerCard(session, status, reopen) {
  const answer = session.discussion.final_answer;
  const title = answer.debated ? "Recommendation" : "Evidence only";
  const debate = h("div", { class: "row" }, button("Hold the debate now", reopen, { class: "primary" }), h("span", { class: "muted" }, "There was no chat model at the time."));
  const verdict = cited(answer.recommendation, answer.sources);
  const body = answer.debated
    ? [h("div", { class: "council-verdict" }, verdict), reasoning(session, answer, session.discussion.exchanges), ending(session), actions(session, status)]
    : [status.chat_model ? debate : verdict, evidence(session)];
  return h("section", { class: "card bench-column council-answer", "aria-label": title }, heading(title, answer), body);
}

/** For a region list: the answers that a change has replaced, the latest first. */
export function earlierAnswers(session) {
  const card = ({ answer, changed }) =>
    h(
      "section",
      { class: "card bench-column council-earlier", "aria-label": "Earlier answer" },
      h("div", { class: "bench-column" }, heading("Earlier answer", answer), cited(answer.recommendation, answer.sources)),
      listed("What changed since", changed),
      h("details", {}, h("summary", { class: "muted bench-small" }, "Its reasons and dissent"), h("div", { class: "bench-column" }, reasoning(session, answer, []))),
    );
  return session.earlier_answers.map((earlier, key) => ({ key, data: earlier, draw: () => card(earlier) })).reverse();
}

function heading(title, { option }) {
  return h("div", { class: "row" }, h("h2", { tabindex: "-1" }, title), option && badge(option === "other" ? "none of the options" : option, "info"));
}

function ending(session) {
  const { cycles, stop_reason: stop, drivers, exchanges } = session.discussion;
  const unheard = [...new Set(exchanges.filter((each) => each.error).map((each) => each.persona))];
  const footer = [
    `The debate stopped ${cycles ? `after cycle ${cycles}` : "before anybody spoke"}, because ${STOPS[stop]}.`,
    unheard.length && `Not heard in every cycle: ${unheard.join(", ")}.`,
    drivers.includes("host") && "One model played every persona, so their views are not independent.",
  ];
  return h("p", { class: "muted bench-small" }, footer.filter(Boolean).join(" "));
}

function reasoning(session, answer, exchanges) {
  const asked = ({ question_id: id }) => session.questions.find((question) => question.id === id).text;
  const agreeing = answer.agreeing.length ? answer.agreeing.map((name) => speaker(session, name)) : ["nobody"];
  return [
    listed("Why", answer.reasons.map((reason) => cited(reason, answer.sources))),
    listed("Next steps", answer.next_steps.map((step) => cited(step, answer.sources)), "ol"),
    listed("You could say", answer.message ? [answer.message] : []),
    quotations(answer.citations, answer.sources),
    h("div", { class: "row council-seats" }, h("h3", {}, "Agreeing"), ...agreeing),
    listed("Trade-offs", answer.trade_offs.map(({ tension, resolution }) => cited(`${tension} → ${resolution}`, answer.sources))),
    h("h3", {}, answer.dissent.length ? "Dissent" : "No dissent"),
    ...answer.dissent.map((exchange) => turn(session, exchange, { exchanges, sources: answer.sources })),
    listed("Assumptions", answer.assumptions.filter((each) => !isUnknown(each)).map(({ text }) => text)),
    listed("Not known", answer.assumptions.filter(isUnknown).map(asked)),
  ];
}

function actions(session, status) {
  const id = encodeURIComponent(session.session_id);
  const saved = h("span", { class: "muted bench-small", role: "status" });
  const save = button("Save as a note", async () => {
    save.disabled = true;
    try {
      saved.textContent = `Saved to ${(await post(`/api/councils/${id}/save`, {})).path}`;
    } catch (error) {
      save.disabled = false;
      showError(error);
    }
  });
  const plan = button("Plan this", () => (location.hash = `#/plans?council=${id}`), { class: "primary" });
  return h("div", { class: "row" }, status.chat_model ? plan : "", save, saved);
}

function evidence({ discussion, selection }) {
  const excerpt = (number) => {
    const source = discussion.sources[number - 1];
    return [citation(source, number), " ", source.text.slice(0, EXCERPT_CHARACTERS), source.text.length > EXCERPT_CHARACTERS ? "…" : ""];
  };
  return selection.participants.map(({ name }) => {
    const numbers = discussion.evidence[name] ?? [];
    return listed(name, numbers.length ? numbers.map(excerpt) : ["Your notes have nothing on this."]);
  });
}
