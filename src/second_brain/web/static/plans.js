// The Plans view: a goal becomes a run, which is read, approved and followed.
import { Disconnected, get, post, stream } from "./api.js";
import { filesCard } from "./plans-files.js";
import { planGraph } from "./plans-graph.js";
import { auditTrail, controls, criteria, effects, heading, replans } from "./plans-report.js";
import { progressOf, stateOf, stepCard } from "./plans-steps.js";
import { region, regionList } from "./regions.js";
import { draftField, h } from "./ui.js";
import { button, clearField, disconnected, failure, listed, noChatModel, notice, pause, shortened, submitButton, textForm, workbench, working } from "./workbench.js";

const LONGEST_SUBJECT = 50;

export async function show(main, { id, query, status, signal }) {
  const bench = workbench(main, { kind: "run", route: "plans", fresh: "New plan", earlier: "Earlier runs" });
  bench.listHistory(id);
  await (id ? showRun(bench.content, id, status, signal) : showOpening(bench.content, query, status, signal));
}

async function showOpening(content, query, status, signal) {
  const progress = region({ role: "status" });
  const goal = h("textarea", { rows: "3", maxlength: "4000", "aria-label": "Goal", placeholder: "Total last quarter's expenses from my notes into a CSV" });
  const council = query.get("council");
  let busy = false;

  async function propose(makeRequest) {
    if (busy) return;
    busy = true;
    progress.update("busy", () => working("Drafting a plan…"));
    try {
      const report = await post("/api/runs", await makeRequest());
      if (!council) clearField(goal);
      // Going back must not plan the council's decision a second time.
      if (!signal.aborted) location[council ? "replace" : "assign"](`#/plans/${report.run_id}`);
    } catch (error) {
      const again = council ? h("div", {}, button("Try again", () => propose(makeRequest))) : "";
      progress.update(error.message, () => (error.cause?.reason ? declined(error.cause) : failure(error.message, again)));
    }
    busy = false;
  }

  if (council) {
    content.append(h("h1", {}, "Planning the council's decision"), progress);
    return propose(async () => ({ from_council: council, goal: await goalOf(council) }));
  }
  const file = h("input", { type: "file", accept: ".json,application/json", hidden: "", "aria-label": "Plan file" });
  file.addEventListener("change", async () => {
    if (file.files.length) await propose(async () => ({ plan: await planIn(file.files[0]), goal: goal.value.trim() || file.files[0].name }));
    file.value = "";
  });
  draftField(goal, "plans");
  if (query.has("q")) goal.value = query.get("q");
  content.append(
    h("h1", {}, "What should be done?"),
    h("p", { class: "muted" }, "You get a plan to read first: every step, and all that it will write and call. Nothing runs until you approve it."),
    status.chat_model ? "" : noChatModel("A plan file can be run, but no plan can be drafted."),
    textForm(goal, (text) => propose(() => ({ goal: text })), h("div", { class: "row" }, submitButton("Make a plan"), button("Open a plan file…", () => file.click()), file)),
    progress,
  );
  goal.focus();
}

function declined({ reason, missing }) {
  return notice("warn", h("h2", {}, "This cannot be planned"), h("p", {}, reason), listed("What is missing", missing));
}

/** A title. The planner gets the whole decision from the council itself. */
async function goalOf(council) {
  const { request } = await get(`/api/councils/${encodeURIComponent(council)}`);
  return `Carry out the decision on “${shortened(request, LONGEST_SUBJECT)}”`;
}

async function planIn(file) {
  try {
    return JSON.parse(await file.text());
  } catch (error) {
    throw new Error(`${file.name} is not JSON: ${error.message}`);
  }
}

async function showRun(content, id, status, signal) {
  const path = `/api/runs/${encodeURIComponent(id)}`;
  const parts = {
    heading: region({ class: "bench-column" }),
    files: filesCard(path),
    replans: region({ class: "bench-column" }),
    graph: region({ class: "card plan-graph" }),
    steps: regionList({ class: "bench-column" }),
    criteria: region({ class: "card bench-column", role: "region", "aria-label": "Checks" }),
    effects: region({ class: "card bench-column" }),
    problem: region(),
    connection: region({ class: "plan-connection" }),
    controls: region({ class: "plan-controls" }),
  };
  const trail = region();
  const audit = h("details", { class: "muted bench-small", hidden: "" }, h("summary", {}, "Audit trail"), trail);
  let following = new AbortController();
  let busy = false;
  let latest = null;
  content.append(...Object.values(parts), audit);

  function draw(report) {
    const { plan, steps, status: stage } = (latest = report);
    const states = plan.steps.map((step) => stateOf(report, step));
    const awaiting = stage === "awaiting_approval";
    const reveal = (stepId) => parts.steps.children[plan.steps.findIndex((step) => step.step_id === stepId)].firstChild.focus();
    parts.heading.update([stage, states, report.interrupted, report.disconnected, report.error], () => heading(report));
    parts.files.update(report);
    parts.replans.update(report.replans, () => replans(report));
    parts.graph.update([content.clientWidth, plan.steps, states, plan.steps.map((step) => progressOf(steps[step.step_id]))], () => planGraph(report, content.clientWidth, reveal));
    parts.steps.update(
      plan.steps.map((step) => ({
        key: step.step_id,
        data: [step, steps[step.step_id], stateOf(report, step), report.previews[step.step_id], report.replans.length, awaiting, steps[step.step_id].status === "unknown" && stage],
        draw: () => stepCard(report, step, act),
      })),
    );
    parts.criteria.update([plan.success_criteria, report.checks, report.not_checked], () => criteria(report));
    parts.effects.update([report.fingerprint, report.widened, awaiting], () => effects(report));
    parts.controls.update([stage, report.interrupted, report.disconnected, report.fingerprint, states.includes("unknown")], () => controls(report, status, act));
    // The button comes after all that it agrees to. Once the run is under way, its controls stay within reach.
    parts.controls.classList.toggle("plan-controls-pinned", !awaiting);
    trail.update(report.audit.length, () => auditTrail(report));
    audit.hidden = false;
  }

  const complain = (error) => parts.problem.update(error?.message, () => error && failure(error.message));

  /** For as long as somebody is at work on the run, or the server is away. */
  async function follow() {
    following.abort();
    following = new AbortController();
    const own = AbortSignal.any([signal, following.signal]);
    let problem;
    const heard = (event, data) => {
      if (event === "error") return (problem = new Error(data.error));
      parts.connection.update(null, () => null);
      draw(data);
    };
    while (!own.aborted) {
      problem = null;
      await stream(`${path}/events`, null, heard, own).catch((error) => (problem = error));
      if (own.aborted) return;
      if (problem instanceof Disconnected) {
        parts.connection.update(problem.message, () => disconnected(problem));
        if (latest) draw({ ...latest, disconnected: true });
      } else if (problem) return complain(problem);
      else if (latest.status !== "running" || latest.interrupted) return;
      await pause();
    }
  }

  async function act(action, body = {}) {
    if (busy) return;
    busy = true;
    following.abort();
    complain(null);
    parts.controls.setAttribute("aria-busy", "true");
    try {
      draw(await post(`${path}/${action}`, body));
      parts.heading.querySelector("h1").focus();
    } catch (error) {
      if (!(error instanceof Disconnected)) complain(error);
    }
    follow();
    parts.controls.removeAttribute("aria-busy");
    busy = false;
  }

  addEventListener("resize", () => latest && draw(latest), { signal });
  follow();
}
