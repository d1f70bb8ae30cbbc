// The Council view. The server's session is the only state: every event is a cue to read it again.
import { get, stream } from "./api.js";
import { answerCard } from "./council-answer.js";
import { debateItems, seating } from "./council-debate.js";
import { positionsFigure } from "./council-positions.js";
import { openQuestion, questionCard, settledQuestions } from "./council-questions.js";
import { region, regionList } from "./regions.js";
import { draftField, h } from "./ui.js";
import { button, clearField, failure, noChatModel, submitButton, textForm, workbench, working } from "./workbench.js";

const FOLLOW_MILLISECONDS = 1000;

export async function show(main, { id, query, status, signal }) {
  const bench = workbench(main, { kind: "council", route: "council", fresh: "New council", earlier: "Earlier councils" });
  const parts = {
    heading: region({ class: "bench-column" }),
    settled: region(),
    question: region(),
    answer: region(),
    positions: region(),
    debate: regionList({ class: "bench-column", role: "log", "aria-label": "The debate" }),
    progress: region({ class: "council-progress", role: "status" }),
  };
  let session = null;
  let busy = false;
  let problem = null;
  let answerUnseen = false;
  let reading = Promise.resolve();
  let readIsQueued = false;
  let sending = Promise.resolve();

  function draw() {
    const waiting = session?.status === "clarifying" ? "One moment…" : session ? "The council is deliberating…" : "Convening the council…";
    parts.progress.update([busy, problem, session?.status, answerUnseen], () => {
      if (problem) return failure(problem, session ? recovery() : "");
      if (answerUnseen) return button("Read the answer", readAnswer, { class: "primary" });
      return busy && session?.status !== "complete" && working(waiting);
    });
    if (!session) return;
    const { discussion, answers, assumptions, selection, status: stage } = session;
    const question = openQuestion(session);
    const answer = stage === "complete" && discussion.final_answer;
    parts.heading.update([session.request, selection], () => [h("h1", {}, session.request), seating(session)]);
    parts.settled.update([answers, assumptions, stage === "debating" && busy], () => settledQuestions(session, move, stage === "debating" && busy));
    parts.question.update(question, () => question && questionCard(session, question, move));
    parts.positions.update(discussion?.exchanges, () => positionsFigure(session));
    parts.debate.update(debateItems(session));
    parts.answer.update(answer, () => answer && answerCard(session, status, () => send({ session_id: id })));
  }

  function readAnswer() {
    answerUnseen = false;
    draw();
    parts.answer.querySelector("h2").focus();
  }

  function recovery() {
    const goOn = button("Try again", () => send({ session_id: id }));
    return h("div", { class: "row" }, goOn, button("Drop my answers and start over", () => move({ restart: true })));
  }

  // Reads are queued, so that an older session never replaces a newer one.
  function read() {
    if (readIsQueued) return reading;
    readIsQueued = true;
    reading = reading.then(async () => {
      readIsQueued = false;
      const first = !session;
      try {
        session = await get(`/api/councils/${encodeURIComponent(id)}`);
      } catch (error) {
        problem = error.message;
      }
      if (signal.aborted) return;
      if (first && session) {
        clearField(request);
        bench.content.replaceChildren(...Object.values(parts));
        bench.listHistory(id);
      }
      draw();
    });
    return reading;
  }

  function heard(event, data) {
    if (!id) {
      id = data.session_id;
      history.pushState(null, "", `#/council/${id}`);
    }
    if (event === "error") problem = data.error;
    else read();
  }

  /** Gives whether the council took it. Calls wait their turn, and `expected_sequence` makes a double click harmless. */
  function send(body) {
    sending = sending.then(() => call(body));
    return sending;
  }

  async function call(body) {
    [busy, problem, answerUnseen] = [true, null, false];
    draw();
    try {
      await stream("/api/council", body, heard, signal);
    } catch (error) {
      problem = error.message;
    }
    if (id && !signal.aborted) await read();
    // Another window or process has the floor.
    while (!problem && !signal.aborted && session?.status === "debating") {
      await new Promise((resolve) => setTimeout(resolve, FOLLOW_MILLISECONDS));
      await read();
    }
    if (signal.aborted) return false;
    busy = false;
    // Somebody who is reading the debate is told of the answer, and not pulled away to it.
    answerUnseen = session?.status === "complete" && parts.answer.getBoundingClientRect().top < 0;
    draw();
    if (!answerUnseen) focusWhatIsNext();
    return !problem;
  }

  function move(what) {
    return send({ session_id: id, expected_sequence: session.turns.length, ...what });
  }

  function focusWhatIsNext() {
    const next = parts.question.querySelector("textarea") ?? parts.answer.querySelector("h2");
    if ([document.body, main].includes(document.activeElement) || parts.settled.contains(document.activeElement)) next?.focus();
  }

  const request = h("textarea", { rows: "3", maxlength: "4000", "aria-label": "What should the council decide?", placeholder: "Should we move billing off the monolith?" });
  bench.listHistory(id);
  if (!id) {
    draftField(request, "council");
    if (query.has("q")) request.value = query.get("q");
    bench.content.append(...opening(request, status, (body) => busy || send(body)), parts.progress);
    request.focus();
    return;
  }
  bench.content.append(parts.progress);
  await read();
  if (session?.status === "debating") send({ session_id: id });
  else focusWhatIsNext();
}

function opening(request, status, send) {
  const asks = h("input", { type: "checkbox", checked: "" });
  const depth = h("select", {}, ...["brief", "normal", "deep"].map((name) => h("option", { value: name }, name)));
  depth.value = "normal";
  const options = h("div", { class: "row council-options" }, submitButton("Convene the council"), h("label", {}, asks, " Ask me questions first"), h("label", {}, "Depth ", depth));
  return [
    h("h1", {}, "What should the council decide?"),
    h("p", { class: "muted" }, "For a decision that no note settles. A few personas ask what is unclear, debate while citing your notes, and give one answer with the dissent kept."),
    status.chat_model ? "" : noChatModel("The council can gather evidence, but cannot debate."),
    textForm(request, (text) => send({ request: text, interactive: asks.checked, depth: depth.value }), options),
  ];
}
