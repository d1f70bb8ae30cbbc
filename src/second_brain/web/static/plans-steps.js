// One step of a run: all that it is given, and what came of it. No input is shortened.
import { rowsTable } from "./table.js";
import { counted, h } from "./ui.js";
import { badge, button, notice } from "./workbench.js";

export const STEP_STATES = {
  pending: { tone: "plain", mark: "○" },
  running: { tone: "info", mark: "●" },
  succeeded: { tone: "ok", mark: "✓" },
  failed: { tone: "bad", mark: "✕" },
  skipped: { tone: "plain", mark: "–" },
  unknown: { tone: "warn", mark: "?" },
  interrupted: { tone: "warn", mark: "‖" },
  disconnected: { tone: "warn", mark: "…" },
};

/** A step is recorded as running until somebody records its end, which a stopped server never does. */
export function stateOf(report, { step_id: id }) {
  const { status } = report.steps[id];
  if (status !== "running") return status;
  return report.disconnected ? "disconnected" : report.interrupted ? "interrupted" : status;
}

/** Of a repeated step whose items are known: how many have ended well, and how many there are. */
export const progressOf = ({ items }) => items && [items.filter(({ status }) => ["succeeded", "skipped"].includes(status)).length, items.length];

/** Control codes and marks that reorder text could hide a part of a plan, so they are spelled out. */
export function visible(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return text.replace(/(?![ \n\t])[\p{C}\p{Z}]/gu, (each) => `\\u{${each.codePointAt(0).toString(16)}}`);
}

export const literal = (value) => h("code", {}, visible(value));

function fields(entries) {
  const field = ([name, value]) => [h("dt", {}, visible(name)), h("dd", {}, h("pre", {}, visible(value)))];
  return h("dl", { class: "plan-fields" }, ...entries.flatMap(field));
}

export function stepCard(report, step, act) {
  const state = report.steps[step.step_id];
  const change = ["added", "changed", "kept"].find((kind) => report.replans.at(-1)?.[kind].includes(step.step_id));
  const seconds = state.started_at && state.ended_at && state.status !== "unknown" && (new Date(state.ended_at) - new Date(state.started_at)) / 1000;
  const facts = [step.tool, step.dependencies.length && `after ${step.dependencies.join(", ")}`, seconds && `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`];
  const conditions = [["for each", step.for_each], ["only when", step.when]].filter(([, value]) => value !== undefined);
  const expected = Object.keys(step.expected_output).length ? [["expected output", step.expected_output]] : [];
  const inputs = fields([...conditions, ...Object.entries(step.inputs), ...expected]);
  const status = stateOf(report, step);
  const { tone } = STEP_STATES[status];
  return h(
    "article",
    { class: `card bench-column plan-step ${tone}`, tabindex: "-1", "aria-label": `Step ${step.step_id}`, "data-focus": step.step_id },
    h(
      "div",
      { class: "row" },
      h("h3", {}, visible(step.step_id)),
      h("span", { class: "muted bench-small plan-facts" }, visible(facts.filter(Boolean).join(" · "))),
      change ? badge(`${change} by the replan`) : "",
      badge(status, tone),
    ),
    report.status === "awaiting_approval" ? inputs : h("details", {}, h("summary", { class: "muted bench-small" }, "Inputs"), inputs),
    preview(step, report.previews[step.step_id]),
    state.error ? notice(tone, h("p", { class: "plan-error" }, visible(state.error))) : "",
    state.items ? items(step, state.items, status) : "",
    output(step, state.output),
    state.status === "unknown" ? settling(report, step, act) : "",
  );
}

function part(name, caption, ...children) {
  return h("section", { class: "plan-part", "aria-label": name }, h("p", { class: "muted bench-small" }, caption), children);
}

/** What a step that only reads gave when it was tried. */
function preview(step, tried) {
  if (!tried) return "";
  const { rows, row_count: total, text, notices } = tried;
  const table = rows.length > 0 && rowsTable(rows, { label: `Rows read by ${step.step_id}`, total, downloads: false });
  return part("Read from your notes", "Read from your notes, on trial", table, total === 0 && h("p", {}, "No rows."), text && h("pre", { tabindex: 0 }, visible(text)), notices.map(remark));
}

function items(step, all, stepStatus) {
  const statusOf = ({ status }) => (status === "running" ? stepStatus : status);
  const tally = Object.entries(Object.groupBy(all, statusOf)).map(([status, some]) => `${some.length} ${status}`);
  const chip = (item) => {
    const { tone, mark } = STEP_STATES[statusOf(item)];
    return h("li", { class: tone, title: item.error }, h("span", { role: "img", "aria-label": statusOf(item) }, mark), " ", visible(item.label));
  };
  const list = h("ul", { class: "plan-items", tabindex: 0, "aria-label": `Items of ${step.step_id}`, "data-focus": `${step.step_id} items` }, all.map(chip));
  return part("Items", [counted(all.length, "item"), ...tally].join(" · "), all.length > 0 && list);
}

function output(step, value) {
  if (value === null) return "";
  if (step.tool === "query" && value.rows) {
    const remarks = [value.truncated && "The result is cut.", ...(value.notices ?? [])].filter(Boolean);
    const table = value.rows.length ? rowsTable(value.rows, { label: `Rows of ${step.step_id}`, columns: value.columns }) : h("p", {}, "No rows.");
    return part("Output", "Output", table, remarks.map(remark));
  }
  const entries = typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : [["value", value]];
  const shown = entries.filter(([, each]) => each !== "");
  if (!shown.length) return "";
  // The items are listed above, and their outputs can run to pages.
  if (step.for_each) return h("details", { class: "plan-part" }, h("summary", { class: "muted bench-small" }, "Output"), fields(shown));
  return part("Output", "Output", fields(shown));
}

const remark = (text) => h("p", { class: "plan-caution bench-small" }, visible(text));

function settling(report, step, act) {
  const decide = (label, decision) => button(label, () => act("settle", { step_id: step.step_id, decision }));
  const ended = ["succeeded", "failed", "cancelled"].includes(report.status);
  return h(
    "div",
    { class: "bench-column" },
    h("p", {}, "Find out whether it took effect, and say which."),
    h("div", { class: "row" }, decide("It succeeded", "succeeded"), decide("It failed", "failed"), ended ? "" : decide("Call it again", "retry")),
  );
}
