// One question and its reply: the action, the confidence, the sources and what can be done next.

import { computed } from "./computed.js";
import { filterChips } from "./filters.js";
import { highlight } from "./highlight.js";
import { cellsOf, citation, labelOf, openNote, placeOf } from "./note.js";
import { replyText } from "./reply-text.js";
import { h, rendered, replaceInText } from "./ui.js";

const ACTIONS = {
  proceed: { label: "Answer", tone: "ok" },
  clarify: { label: "Needs a detail", tone: "warn" },
  fallback: { label: "Not found", tone: "" },
  escalate: { label: "Try another way", tone: "info" },
};
const NOT_WITHIN_FILTERS = { label: "Not within these filters", tone: "info" };
const FILTERED_OUT = ["nothing_relevant", "outside_dates", "outside_folder", "outside_filters"];
const CITATION = /(?<=^| )\[(\d+)\](?=(?: \[\d+\])*(?:$| and other|, by a query))/m;
// The one reply that is Markdown, with whatever a model had a hand in escaped.
const BY_A_MODELS_QUERY = /^Computed from your notes.*, by a query that /m;

const percent = (share) => `${Math.round(share * 100)}%`;

/** Of two stored turns. `ask(text)` sends a next turn, and `unfilter()` asks this question without its filters. */
export async function exchange({ content: question, filters }, turn, { ask, unfilter }) {
  const action = turn.action_taken in ACTIONS ? turn.action_taken : "proceed";
  const filteredOut = filters && FILTERED_OUT.includes(turn.reason_code);
  const { label, tone } = filteredOut ? NOT_WITHIN_FILTERS : ACTIONS[action];
  const { prose, cited } = takeApart(turn);
  const body = await said(prose, turn, filters, () => ask("more"));
  for (const words of body.querySelectorAll(".markdown")) {
    const [first] = turn.excerpts ?? [];
    if (first?.key && first.key !== first.text) highlight(words, [first.key]);
    replaceInText(words, CITATION, (number) => (cited.has(number) ? citation(cited.get(number), number) : `[${number}]`));
  }
  const option = (text, index) =>
    h("button", { type: "button", class: "answers", onclick: () => ask(text) }, h("kbd", { "aria-hidden": true }, index + 1), text);
  const lift = h("button", { type: "button", class: filteredOut ? "primary" : null, onclick: unfilter }, "Ask without filters");
  const next = [filters && action !== "proceed" ? [lift] : [], action === "escalate" && !filteredOut ? offers(question, turn.reason_code) : []].flat();
  return h(
    "section",
    { class: "exchange" },
    h("h2", {}, question),
    filterChips(filters),
    h(
      "div",
      { class: `card stack reply ${action}` },
      h("header", { class: "row" }, h("span", { class: `badge ${tone}` }, label), ["proceed", "clarify"].includes(action) ? gauge(turn) : null),
      body,
      turn.options ? h("div", { class: "options", role: "group", "aria-label": "Options" }, turn.options.map(option)) : null,
      next.length ? h("div", { class: "row" }, next) : null,
      cited.size ? h("ul", { class: "sources" }, [...cited].map(([number, source]) => sourceLine(source, number))) : null,
      why(turn),
    ),
  );
}

async function said(prose, { computation }, filters, more) {
  const words = (text) => (BY_A_MODELS_QUERY.test(text) ? rendered(text).catch(() => replyText(text)) : replyText(text, more));
  return h("div", { class: "stack" }, await (computation ? computed(prose, computation, filters, words) : words(prose)));
}

/** A reply's text gives its options, sources and next command for a terminal. Here they are controls, so they come out. */
function takeApart(turn) {
  const cited = new Map();
  const sources = citable(turn);
  const listed = (turn.options ?? []).map((option, index) => `  ${index + 1}. ${option}`);
  const lines = turn.content.split("\n").filter((line) => {
    const [, number, place] = line.match(/^\[(\d+)\] (.+)$/) ?? [];
    const fits = sources.filter((source) => `${place}  `.startsWith(`${placeOf(source)}  `) && place.includes(source.heading));
    if (fits.length) cited.set(number, fits.find((source) => ![...cited.values()].includes(source)) ?? fits[0]);
    return !fits.length && !listed.includes(line);
  });
  return { prose: lines.join("\n").replace(/^(This is a .+): try `brain (?:council|plan)`\./, "$1."), cited };
}

/** The turn's sources, those that it quotes first and with their words. */
function citable({ sources, excerpts, computation }) {
  const quoted = (excerpts ?? []).map(({ candidate_id: id, text, key, origin }) => {
    const source = { ...sources.find((each) => each.id === id), ...origin };
    return computation ? source : { ...source, quotation: text, key };
  });
  const atItsRow = (source) => {
    const number = Object.values(source.location ?? {}).find(Boolean);
    const row = computation?.rows.find(({ path, line }) => path === source.path && line === number);
    return row ? { ...source, cells: cellsOf(row) } : source;
  };
  return [...quoted, ...(sources ?? [])].map(atItsRow);
}

function gauge({ confidence, calibrated }) {
  if (confidence == null) return null;
  const bar = h("progress", { value: confidence, max: 1, "aria-hidden": true });
  return h("span", { class: "confidence" }, bar, h("b", {}, percent(confidence)), calibrated ? " confidence" : " confidence, uncalibrated");
}

function offers(question, reason) {
  const offer = (route, label, fitting) => {
    const href = `#/${route}?${new URLSearchParams({ q: question })}`;
    return h("a", { class: reason === fitting ? "button primary" : "button", href }, label);
  };
  return [offer("council", "Convene the council", "judgement_call"), offer("plans", "Make a plan", "task")];
}

function sourceLine(source, tag) {
  const place = placeOf(source) + (source.generated ? " · written by a model" : "");
  const parts = [h("span", { class: "tag" }, tag), h("span", {}, labelOf(source)), h("span", { class: "muted" }, place)];
  return h("li", {}, h("button", { type: "button", onclick: () => openNote(source) }, parts));
}

function why(turn) {
  const nearest = (turn.sources ?? []).filter(({ score }) => score > 0).map((source) => sourceLine(source, percent(source.score)));
  return h(
    "details",
    { class: "why", ontoggle: ({ target }) => target.open && target.scrollIntoView({ block: "nearest" }) },
    h("summary", {}, "Why this confidence"),
    h(
      "div",
      { class: "stack" },
      turn.confidence == null ? h("p", { class: "muted" }, "This reply was stored without its confidence.") : reasons(turn),
      nearest.length ? h("div", {}, h("h3", {}, "Nearest passages, by relevance"), h("ul", { class: "sources" }, nearest)) : null,
    ),
  );
}

function reasons({ confidence, calibrated, embedded_fraction: embedded, resolved_query: searched, why: signals }) {
  const remarks = [
    `The chance that answering now would be right is put at ${percent(confidence)}.`,
    calibrated ? "" : "This set-up is not calibrated, so take that as a rough guide.",
    embedded > 0 && embedded < 1 ? `Only ${percent(embedded)} of the passages could be searched by meaning so far.` : "",
    searched ? `Searched for: “${searched}”` : "",
  ];
  const row = ({ signal, value, effect }) =>
    h(
      "tr",
      {},
      h("td", { class: effect > 0 ? "raises" : "lowers" }, `${effect > 0 ? "+" : "−"}${Math.abs(effect).toFixed(2)}`),
      h("td", {}, signal),
      h("td", { class: "muted" }, value.toFixed(2)),
    );
  const head = h("tr", {}, h("th", { title: "On the log-odds" }, "Effect"), h("th", {}, "Signal"), h("th", {}, "Value"));
  return [h("p", {}, remarks.join(" ")), signals?.length ? h("table", {}, h("thead", {}, head), h("tbody", {}, signals.map(row))) : null];
}
