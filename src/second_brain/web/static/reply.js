// One question and its reply: the action, the confidence, the sources and what can be done next.

import { highlight } from "./highlight.js";
import { citation, labelOf, openNote, placeOf } from "./note.js";
import { h, rendered, replaceInText } from "./ui.js";

const ACTIONS = {
  proceed: { label: "Answer", tone: "ok" },
  clarify: { label: "Needs a detail", tone: "warn" },
  fallback: { label: "Not found", tone: "" },
  escalate: { label: "Try another way", tone: "info" },
};
const FILTERED_OUT = ["outside_dates", "outside_folder", "outside_filters"];

const percent = (share) => `${Math.round(share * 100)}%`;

/** `ask(text)` sends a next turn; `unfilter`, if there are filters, asks this question without them. */
export async function exchange(question, turn, verdict, { ask, unfilter }) {
  const action = turn.action_taken in ACTIONS ? turn.action_taken : "proceed";
  const { label, tone } = ACTIONS[action];
  const { prose, cited } = takeApart(turn);
  const body = await rendered(prose).catch(() => h("div", { class: "markdown" }, h("p", {}, prose)));
  if (verdict?.marked) highlight(body, h("span", {}, verdict.marked));
  replaceInText(body, /\[(\d)\]$/m, (number) => (cited.has(number) ? citation(cited.get(number), number) : `[${number}]`));
  const option = (text, index) => h("button", { type: "button", onclick: () => ask(text) }, h("kbd", { "aria-hidden": true }, index + 1), text);
  return h(
    "section",
    { class: "exchange" },
    h("h2", {}, question),
    h(
      "div",
      { class: `card stack reply ${action}` },
      h("header", { class: "row" }, h("span", { class: `badge ${tone}` }, label), ["proceed", "clarify"].includes(action) ? gauge(verdict) : null),
      body,
      turn.options ? h("div", { class: "options", role: "group", "aria-label": "Options" }, turn.options.map(option)) : null,
      action === "escalate" ? offers(question, verdict?.reason, unfilter) : null,
      cited.size ? h("ul", { class: "sources" }, [...cited].map(([number, source]) => sourceLine(source, number))) : null,
      why(verdict, turn.sources ?? []),
    ),
  );
}

/** A reply's text gives its options, sources and next command for a terminal. Here they are controls, so they come out. */
function takeApart({ content, sources, options }) {
  const cited = new Map();
  const listed = (options ?? []).map((option, index) => `  ${index + 1}. ${option}`);
  const lines = content.split("\n").filter((line) => {
    const [, number, place] = line.match(/^\[(\d)\] (.+)$/) ?? [];
    const spelled = (source) => [placeOf(source), source.heading].filter(Boolean).join("  ");
    const fits = (sources ?? []).filter((source) => `${place}  `.startsWith(`${spelled(source)}  `));
    if (fits.length) cited.set(number, fits.find((source) => ![...cited.values()].includes(source)) ?? fits[0]);
    return !fits.length && !listed.includes(line);
  });
  const prose = lines.join("\n").replace(/^(This is a .+): try `brain (?:council|plan)`\./, "$1.");
  return { prose: prose.replace(/(\[\d\])\n(?!- )/g, "$1\n\n"), cited };
}

function gauge(verdict) {
  if (!verdict) return null;
  const { confidence, calibrated } = verdict;
  const bar = h("progress", { value: confidence, max: 1, "aria-hidden": true });
  return h("span", { class: "confidence" }, bar, h("b", {}, percent(confidence)), calibrated ? " confidence" : " confidence, uncalibrated");
}

function offers(question, reason, unfilter) {
  const offer = (route, label, fitting) => {
    const href = `#/${route}?${new URLSearchParams({ q: question })}`;
    return h("a", { class: reason === fitting ? "button primary" : "button", href }, label);
  };
  const again = unfilter && FILTERED_OUT.includes(reason);
  return h(
    "div",
    { class: "row" },
    again ? h("button", { type: "button", class: "primary", onclick: unfilter }, "Ask without filters") : null,
    offer("council", "Convene the council", "judgement_call"),
    offer("plans", "Make a plan", "task"),
  );
}

function sourceLine(source, tag) {
  const place = placeOf(source) + (source.generated ? " · written by a model" : "");
  const parts = [h("span", { class: "tag" }, tag), h("span", {}, labelOf(source)), h("span", { class: "muted" }, place)];
  return h("li", {}, h("button", { type: "button", onclick: () => openNote(source) }, parts));
}

function why(verdict, sources) {
  const nearest = sources.filter(({ score }) => score > 0).map((source) => sourceLine(source, percent(source.score)));
  return h(
    "details",
    { class: "why", ontoggle: ({ target }) => target.open && target.scrollIntoView({ block: "nearest" }) },
    h("summary", {}, "Why this confidence"),
    h(
      "div",
      { class: "stack" },
      verdict ? reasons(verdict) : h("p", { class: "muted" }, "This browser has no record of this reply's confidence."),
      nearest.length ? h("div", {}, h("h3", {}, "Nearest passages, by relevance"), h("ul", { class: "sources" }, nearest)) : null,
    ),
  );
}

function reasons({ confidence, calibrated, embedded, searched, signals }) {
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
  return [h("p", {}, remarks.join(" ")), signals.length ? h("table", {}, h("thead", {}, head), h("tbody", {}, signals.map(row))) : null];
}
