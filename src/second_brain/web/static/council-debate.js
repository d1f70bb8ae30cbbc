// The personas, and their turns with the words that they quote.
import { citation } from "./note.js";
import { h, rendered, replaceInText, showError } from "./ui.js";
import { badge } from "./workbench.js";

const SEAT_COLOURS = 6;
export const STANCE_TONES = { for: "ok", conditional: "warn", undecided: "plain", against: "bad" };

export const cycleName = (cycle) => (cycle === 1 ? "First views" : `Cycle ${cycle}`);

/** Such as "for" or, in a choice, "for: Renew". */
export const viewOf = ({ stance, option }) => [stance, option].filter(Boolean).join(": ");

export const initials = (name) => name.split(/\s+/).slice(0, 2).map((word) => [...word][0]).join("").toUpperCase();

export function seatClass(session, name) {
  return `seat-${session.selection.participants.findIndex((persona) => persona.name === name) % SEAT_COLOURS}`;
}

export function speaker(session, name) {
  const avatar = h("span", { class: `council-avatar ${seatClass(session, name)}`, "aria-hidden": "true" }, initials(name));
  return h("span", { class: "council-speaker" }, avatar, name);
}

export function seating(session) {
  if (!session.selection) return "";
  const seats = session.selection.participants.map(({ name, remit }) => h("span", { title: remit }, speaker(session, name)));
  return [h("div", { class: "row council-seats" }, ...seats), h("p", { class: "muted bench-small" }, session.selection.reason)];
}

/** What the council was given beside the request. */
export function given({ options, context }) {
  const courses = h("ul", { class: "row council-courses", "aria-label": "Options" }, options.map((option) => h("li", {}, option)));
  return [
    options.length > 0 && h("div", { class: "row" }, h("span", { class: "muted bench-small" }, "Choosing among"), courses),
    context && h("details", { class: "bench-small" }, h("summary", { class: "muted" }, "What it was told"), h("p", { class: "bench-whole" }, context)),
  ];
}

/** Markdown whose marks, such as [3], open their sources. */
export function cited(text, sources) {
  const element = h("div", { class: "markdown" }, h("p", {}, text));
  const opener = (number) => (sources[number - 1] ? citation(sources[number - 1], number) : `[${number}]`);
  rendered(text, element).then(() => replaceInText(element, /\[(\d+)\]/, opener), showError);
  return element;
}

export function quotations(citations, sources) {
  const quoted = ({ source, quote }) => h("li", {}, citation(sources[source - 1], source), " ", h("q", {}, quote), " ", h("cite", {}, sources[source - 1].title));
  return citations.length ? h("ul", { class: "council-quotes" }, ...citations.map(quoted)) : "";
}

export function turn(session, exchange, { exchanges, sources } = session.discussion) {
  const { persona, stance, cycle } = exchange;
  const before = exchanges.findLast((each) => each.persona === persona && each.stance && each.cycle < cycle);
  const moved = stance && before && viewOf(before) !== viewOf(exchange) ? h("span", { class: "muted bench-small" }, `was ${viewOf(before)}`) : "";
  const said = stance
    ? [
        h("div", { class: "council-position" }, cited(exchange.position, sources)),
        cited(exchange.argument, sources),
        exchange.change_reason ? h("p", { class: "council-change" }, `Changed position: ${exchange.change_reason}`) : "",
        quotations(exchange.citations, sources),
      ]
    : [h("p", { class: "muted" }, exchange.error ?? "")];
  const heading = h("div", { class: "row" }, speaker(session, persona), badge(viewOf(exchange) || "could not speak", STANCE_TONES[stance]), moved);
  return h("article", { class: `card council-turn ${seatClass(session, persona)}`, "aria-label": `${persona}, ${cycleName(cycle)}` }, heading, ...said);
}

/** For a region list: each cycle's heading, then its turns. */
export function debateItems(session) {
  const { exchanges = [], opened_at_sequence: opened } = session.discussion ?? {};
  return exchanges.flatMap((exchange, at) => {
    const { cycle, persona } = exchange;
    const heading = { key: `${cycle}`, data: cycle, draw: () => h("h2", {}, cycleName(cycle)) };
    const spoken = { key: `${opened}/${cycle}/${persona}`, data: exchange, draw: () => turn(session, exchange) };
    return exchanges[at - 1]?.cycle === cycle ? [spoken] : [heading, spoken];
  });
}
