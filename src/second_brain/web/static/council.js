// The Council view. The server's session is the only state: every event is a cue to read it again.
import { Disconnected, get, stream } from "./api.js";
import { answerCard, earlierAnswers } from "./council-answer.js";
import { debateItems, given, seating } from "./council-debate.js";
import { lookupsCard } from "./council-lookups.js";
import { opening } from "./council-opening.js";
import { positionsFigure } from "./council-positions.js";
import { lateAnswers, openQuestion, questionCard, settledQuestions } from "./council-questions.js";
import { region, regionList } from "./regions.js";
import { h } from "./ui.js";
import { button, confirmed, disconnected, failure, notice, pause, PAUSE_MILLISECONDS, title, workbench, working } from "./workbench.js";

const MOVED_ON = "This council had moved on in another window, so that was not sent. This is where it stands now.";

export async function show(main, { id, query, status, signal }) {
  const bench = workbench(main, { kind: "council", route: "council", fresh: "New council", earlier: "Earlier councils" });
  const parts = {
    heading: region({ class: "bench-column" }),
    settled: region(),
    stale: region(),
    late: regionList({ class: "bench-column" }),
    question: region(),
    answer: region(),
    earlier: regionList({ class: "bench-column" }),
    positions: region(),
    lookups: lookupsCard(),
    debate: regionList({ class: "bench-column", role: "log", "aria-label": "The debate" }),
    progress: region({ class: "council-progress", role: "status" }),
  };
  let session = null;
  let form = null;
  let busy = false;
  let problem = null;
  let lastMove = null;
  let wasStale = false;
  let answerUnseen = false;
  let reading = Promise.resolve();
  let readIsQueued = false;
  let sending = Promise.resolve();
  let following = new AbortController();

  function draw() {
    const debate = session?.status === "debating" && session.discussion;
    parts.progress.update([busy, problem?.message, session?.status, debate && debate.stop_reason, Boolean(debate), answerUnseen], () => {
      if (problem instanceof Disconnected && session) return disconnected(problem);
      if (problem) return failure(problem.message, session ? recovery() : "");
      if (answerUnseen) return button("Read the answer", readAnswer, { class: "primary" });
      const stopping = debate && !debate.stop_reason && button("Stop and conclude", stop);
      return busy && session?.status !== "complete" && h("div", { class: "row council-busy" }, working(activity(session)), stopping);
    });
    if (!session) return;
    const { discussion, answers, assumptions, selection, status: stage } = session;
    const question = openQuestion(session);
    const late = lateAnswers(session, move, redraw);
    const answer = discussion?.final_answer;
    parts.heading.update([session.request, selection, session.options, session.context], () => [title(session.request), seating(session), given(session)]);
    parts.settled.update([answers, assumptions, stage === "debating" && busy], () => settledQuestions(session, move, stage === "debating" && busy));
    parts.stale.update([wasStale, late.length], () => wasStale && !late.length && notice("warn", h("p", { role: "alert" }, MOVED_ON)));
    parts.late.update(late);
    parts.question.update(question, () => question && questionCard(session, question, move));
    parts.positions.update([discussion?.exchanges, innerWidth], () => positionsFigure(session));
    parts.lookups.update(discussion);
    parts.debate.update(debateItems(session));
    parts.answer.update(answer, () => answer && answerCard(session, status, () => send({ session_id: id })));
    parts.earlier.update(earlierAnswers(session));
  }

  function redraw() {
    wasStale = false;
    draw();
    focusWhatIsNext();
  }

  function readAnswer() {
    answerUnseen = false;
    draw();
    parts.answer.querySelector("h2").focus();
  }

  function recovery() {
    const goOn = button("Try again", () => send({ session_id: id }));
    return h("div", { class: "row" }, goOn, button("Start over…", startOver));
  }

  async function startOver() {
    const consequence = "Your answers, the debate and any earlier answers are dropped, and the council begins again from your request.";
    if (await confirmed("Start this council over?", consequence, "Start over", "Keep it")) move({ restart: true });
  }

  /** The call under way would keep this one waiting until the debate had ended by itself. */
  function stop() {
    following.abort();
    send({ session_id: id, stop: true });
  }

  // Reads are queued, so that an older session never replaces a newer one.
  function read() {
    if (readIsQueued || !id) return reading;
    readIsQueued = true;
    reading = reading.then(async () => {
      readIsQueued = false;
      const first = !session;
      try {
        session = await get(`/api/councils/${encodeURIComponent(id)}`);
        if (problem instanceof Disconnected) problem = null;
      } catch (error) {
        problem = error;
      }
      if (signal.aborted) return;
      if (first && session) {
        form?.clear();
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
    if (event === "error") problem = new Error(data.error);
    else read();
  }

  /** Gives whether the council took it. Calls wait their turn. */
  function send(body) {
    sending = sending.then(() => call(body));
    return sending;
  }

  /** `expected_sequence` makes a move harmless if this page has fallen behind. */
  function move(what) {
    const body = { session_id: id, expected_sequence: session.turns.length, ...what };
    const isRepeat = busy && lastMove === JSON.stringify(body);
    lastMove = JSON.stringify(body);
    return isRepeat ? sending : send(body);
  }

  async function call(body) {
    following = new AbortController();
    const own = AbortSignal.any([signal, following.signal]);
    [busy, problem, wasStale, answerUnseen] = [true, null, false, false];
    draw();
    if (body.expected_sequence) await read();
    wasStale = session?.turns.length > body.expected_sequence;
    draw();
    if (wasStale) focusWhatIsNext();
    await follow(wasStale ? { session_id: id } : body, own);
    if (own.aborted) return false;
    busy = false;
    // Somebody who is reading the debate is told of the answer, and not pulled away to it.
    answerUnseen = session?.status === "complete" && !body.stop && parts.answer.getBoundingClientRect().top < 0;
    wasStale ||= wasOvertaken(session, body);
    draw();
    if (!answerUnseen) focusWhatIsNext();
    return !problem && !wasStale && (!body.expected_sequence || session.turns.length > body.expected_sequence);
  }

  /** Until the council needs the person, has ended or has failed. After a lost connection, it is taken up again. */
  async function follow(body, own) {
    let wasCut = true;
    const hear = (event, data) => {
      wasCut = !["response", "error"].includes(event);
      heard(event, data);
    };
    // Evidence and lookups come with no event.
    const looking = setInterval(read, PAUSE_MILLISECONDS);
    await stream("/api/council", body, hear, own).catch((error) => (problem = error));
    clearInterval(looking);
    if (!own.aborted) await read();
    while (!own.aborted && session && (problem ? problem instanceof Disconnected : session.status === "debating")) {
      wasCut ||= Boolean(problem);
      await pause();
      await read();
      // Otherwise another window or process has the floor.
      if (wasCut && !problem && session.status === "debating") return follow({ session_id: id, stop: body.stop }, own);
    }
  }

  function focusWhatIsNext() {
    const next = parts.late.querySelector("textarea") ?? parts.question.querySelector("textarea") ?? parts.answer.querySelector("h2");
    if ([document.body, main].includes(document.activeElement) || parts.settled.contains(document.activeElement)) next?.focus();
  }

  addEventListener("resize", draw, { signal });
  bench.listHistory(id);
  if (!id) {
    form = opening(query.get("q"), status, (body) => busy || send(body));
    bench.content.append(...form.parts, parts.progress);
    form.focus();
    return;
  }
  bench.content.append(parts.progress);
  await read();
  if (session?.status === "debating") send({ session_id: id });
  else focusWhatIsNext();
}

function activity(session) {
  if (!session) return "Convening the council…";
  if (session.status === "clarifying") return "One moment…";
  if (!session.discussion) return "The council is reading your notes…";
  return session.discussion.stop_reason ? "The chair is concluding from what was said…" : "The council is deliberating…";
}

/** Whether another window's turn got in first, while this move was on its way. */
function wasOvertaken(session, body) {
  const turn = session?.turns[body.expected_sequence];
  const kind = ["answer", "skip", "revisit", "restart"].find((each) => each in body);
  return Boolean(turn) && (turn.kind !== kind || (kind === "answer" && turn.data.typed !== body.answer));
}
