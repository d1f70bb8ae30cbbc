// What a run's report says as a whole: its state, effects, checks and replans, and what can be done with it.
import { literal, visible } from "./plans-steps.js";
import { counted, h } from "./ui.js";
import { badge, button, listed, notice, title } from "./workbench.js";

const RUN_TONES = { awaiting_approval: "warn", running: "info", awaiting_replan: "warn", succeeded: "ok", failed: "bad", cancelled: "plain" };
const CHECK_TONES = { passed: "ok", failed: "bad" };
const FLAGS = { remembers: "Save a note in your inbox", uses_model: "Use the chat model", runs_code: "Run code in the sandbox" };

export function heading(report) {
  const { plan, status } = report;
  const count = (wanted) => Object.values(report.steps).filter((step) => step.status === wanted).length;
  const progress = `${count("succeeded")} of ${counted(plan.steps.length, "step")} done${count("skipped") ? `, ${count("skipped")} skipped` : ""}`;
  const estimate = `${counted(plan.steps.length, "step")}, about ${Math.ceil(plan.estimated_duration)} s${plan.estimated_cost ? ` and $${plan.estimated_cost.toFixed(4)}` : ""}`;
  return [
    title(visible(report.goal) || "A plan", { tabindex: "-1", "data-focus": "goal" }),
    h(
      "div",
      { class: "row", role: "status", "aria-label": "State of the run" },
      report.disconnected || report.interrupted ? badge(report.disconnected ? "disconnected" : "interrupted", "warn") : badge(status.replace("_", " "), RUN_TONES[status]),
      status === "succeeded" ? badge(report.verified ? "verified" : "not verified", report.verified ? "ok" : "plain") : "",
      h("span", { class: "muted bench-small" }, status === "awaiting_approval" ? `${estimate}. Read them, then approve below.` : progress),
    ),
    status === "succeeded" && !report.verified && report.not_checked.length > 0 && h("p", { class: "plan-caution bench-small" }, visible(report.not_checked[0])),
    report.error && notice(status === "failed" ? "bad" : "warn", h("p", { class: "plan-error" }, visible(report.error))),
  ];
}

export function replans(report) {
  return report.replans.map((change, at) => {
    const kinds = ["added", "changed", "removed", "kept"].filter((kind) => change[kind].length);
    const lines = kinds.map((kind) => h("li", {}, `${kind} `, literal(change[kind].join(", "))));
    return notice("info", h("h2", {}, `Replan ${at + 1}`), h("p", { class: "plan-error" }, visible(change.cause)), h("ul", { class: "plan-changes" }, ...lines));
  });
}

export function effects(report) {
  const awaiting = report.status === "awaiting_approval";
  const { writes, calls } = report.effects;
  const flags = Object.keys(FLAGS).filter((flag) => report.effects[flag]);
  const all = [...writes.map((path) => ["Write ", literal(path)]), ...calls.map((call) => ["Call ", literal(call)]), ...flags.map((flag) => FLAGS[flag])];
  return [
    listed(awaiting ? "It will" : "What it may do", all.length ? all : ["Only read"]),
    h("p", { class: "muted bench-small" }, "Workspace: ", literal(report.workspace)),
    awaiting && report.widened.length > 0 && notice("warn", listed("Beyond what you agreed to", report.widened.map(literal))),
  ];
}

export function criteria({ checks, plan, not_checked: open }) {
  const made = checks.filter(({ outcome }) => outcome in CHECK_TONES);
  const results = made.map(({ outcome, criterion, detail }) => [badge(outcome, CHECK_TONES[outcome]), " ", visible(criterion + (detail ? ` (${detail})` : ""))]);
  const { checks: runnable = [], ...prose } = plan.success_criteria;
  const terms = (check) => Object.entries(check).flatMap(([name, value]) => (name === "type" ? [] : [` ${name} `, literal(value)]));
  const planned = runnable.map((check) => [`${check.type.replace("_", " ")}:`, ...terms(check)]);
  return [
    results.length ? listed("Checked", results) : listed("To be checked", planned),
    listed("Not checked", [...open.map(visible), ...Object.values(prose).flat().map((text) => h("q", {}, visible(text)))]),
  ];
}

export function controls(report, status, act) {
  const row = (...children) => h("div", { class: "row" }, ...children);
  // It keeps to the far end, where no other button ever stands, so a second click on Approve or Resume cannot reach it.
  const cancel = button("Cancel the run", () => act("cancel"), { class: "plan-cancel" });
  const resume = button("Resume", () => act("resume"), { class: "primary" });
  const say = (text) => h("span", { class: "muted bench-small plan-remark" }, text);
  if (report.disconnected) return null;
  if (report.status === "awaiting_approval") {
    return row(button("Approve and run", () => act("approve", { fingerprint: report.fingerprint }), { class: "primary" }), cancel);
  }
  if (report.status === "awaiting_replan") {
    return status.chat_model ? row(resume, cancel, say("It needs a new plan, which the chat model will draft.")) : row(cancel, say("It needs a new plan, from a chat model or the MCP host that began it."));
  }
  if (report.status === "cancelled") return row(resume, say("No finished step is run again."));
  if (report.status !== "running") return null;
  if (!report.interrupted) return row(cancel);
  const undecided = Object.values(report.steps).some((step) => step.status === "unknown");
  return undecided ? row(cancel, say("It goes on once you have settled the call that was cut off.")) : row(resume, cancel, say("No finished step is run again."));
}

export function auditTrail({ audit }) {
  const line = ({ time, kind, step_id: step, detail }) => h("li", {}, h("time", { datetime: time }, new Date(time).toLocaleTimeString()), " ", visible([kind, step, detail].filter(Boolean).join(" · ")));
  return h("ol", {}, ...audit.map(line));
}
