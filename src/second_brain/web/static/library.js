// The Library view: what is indexed, what was left out, and what is working.

import { get } from "./api.js";
import { addNotesGuide, chatModelGuide } from "./guides.js";
import { counted, h, message, showError } from "./ui.js";
import { badge } from "./workbench.js";

const REFRESH_MILLISECONDS = 2000;
const MOST_REMARKS = 200;
const TONES = { available: "ok", degraded: "warn", unavailable: "bad" };

export function show(main, { status, signal }) {
  let shown;

  function draw(latest) {
    // Redrawing for nothing would drop a selection.
    if (JSON.stringify(latest) === shown) return;
    shown = JSON.stringify(latest);
    main.replaceChildren(h("h1", {}, "Library"), ...sections(latest).filter(Boolean));
  }

  async function refresh() {
    if (signal.aborted) return;
    try {
      if (!document.hidden) draw(await get("/api/status"));
      setTimeout(refresh, REFRESH_MILLISECONDS);
    } catch (error) {
      if (!signal.aborted) showError(error);
    }
  }

  main.classList.add("library", "stack");
  draw(status);
  setTimeout(refresh, REFRESH_MILLISECONDS);
}

function sections(status) {
  return [
    status.notes ? overview(status) : addNotesGuide(status),
    listing("Folders", status.folders.map(folder)),
    remarks("Skipped files", status.skipped),
    remarks("Searched, with a doubt", status.warnings),
    listing("Providers", status.providers.map(({ name, state }) => [name, badge(state, TONES[state])])),
    listing("Models", [
      ["Search by meaning", h("span", { class: "muted" }, status.embedder ?? "none: keywords only")],
      ["Council and plans", h("span", { class: "muted" }, status.chat_model ?? "no chat model")],
    ]),
    status.chat_model ? null : chatModelGuide(status),
  ];
}

function overview(status) {
  const figure = (name, number) => h("div", {}, h("dt", { class: "muted" }, name), h("dd", {}, number.toLocaleString("en")));
  const figures = [figure("Notes", status.notes), figure("Passages", status.passages), figure("Skipped", status.skipped.length)];
  return h("section", { class: "card stack" }, h("dl", {}, figures), indexing(status));
}

function indexing({ embedder, embedded, passages }) {
  if (!embedder) return h("p", { class: "muted" }, "Every passage can be found by its words.");
  if (embedded >= passages) return h("p", { class: "muted" }, "Every passage can be found by its words and by its meaning.");
  const done = `${embedded.toLocaleString("en")} of ${counted(passages, "passage")}`;
  return [
    h("progress", { value: embedded, max: passages, "aria-label": "Indexing" }),
    h("p", { class: "muted" }, `${done} can be found by meaning so far. You can ask already: all can be found by their words.`),
  ];
}

function folder({ path, notes, missing }) {
  return [path, missing ? badge("missing", "bad") : h("span", { class: "muted" }, counted(notes, "note"))];
}

function remarks(title, files) {
  const rows = files.slice(0, MOST_REMARKS).map(({ path, reason }) => [path, h("span", { class: "muted reason" }, reason)]);
  if (files.length > MOST_REMARKS) rows.push([message(`And ${files.length - MOST_REMARKS} more: \`brain status --json\` lists them all.`)]);
  return listing(title, rows);
}

function listing(title, rows) {
  if (!rows.length) return null;
  const items = rows.map(([name, detail]) => h("li", {}, h("span", {}, name), detail));
  return h("section", { class: "card", "aria-label": title }, h("h2", {}, title), h("ul", {}, items));
}
