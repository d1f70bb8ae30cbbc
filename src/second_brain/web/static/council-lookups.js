// What the council searched for and queried, who asked, and what came of it.
import { citation } from "./note.js";
import { regionList } from "./regions.js";
import { h } from "./ui.js";

const VERBS = { search: "searched for", query: "queried", context: "followed up" };

/** An element with `update(discussion)`. It stays open or shut as lookups arrive. */
export function lookupsCard() {
  const count = h("span", { class: "muted" });
  const list = regionList({ role: "list" });
  const card = h("details", { class: "card council-lookups", "aria-label": "Lookups", hidden: true }, h("summary", {}, h("strong", {}, "Looked up in your notes "), count), list);
  card.update = (discussion) => {
    const { lookups = [], sources } = discussion ?? {};
    card.hidden = !lookups.length;
    count.textContent = `(${lookups.length})`;
    list.update(lookups.map((lookup, at) => ({ key: `${discussion.opened_at_sequence}/${at}`, data: lookup, draw: () => entry(lookup, sources) })));
  };
  return card;
}

function entry({ kind, text, asked_by: asker, sources: numbers, error }, sources) {
  const found = numbers.map((number) => h("span", {}, citation(sources[number - 1], number), " ", sources[number - 1].title));
  return h(
    "div",
    { class: "council-lookup", role: "listitem" },
    h("div", {}, h("span", { class: "muted" }, `${asker ?? "The council"} ${VERBS[kind]} `), h(kind === "query" ? "code" : "q", {}, text)),
    h("div", { class: "row muted bench-small" }, error ? `It failed: ${error}` : found.length ? found : "Nothing new was found."),
  );
}
