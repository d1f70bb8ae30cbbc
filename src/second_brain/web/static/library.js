// The Library view: what is indexed, what was left out, and what is working.

import { addFolderForm, chatModelGuide } from "./guides.js";
import { poll } from "./poll.js";
import { region } from "./regions.js";
import { counted, h, message } from "./ui.js";
import { badge } from "./workbench.js";

const MOST_REMARKS = 200;
const TONES = { available: "ok", degraded: "warn", unavailable: "bad" };

export function show(main, { status, signal }) {
  const [above, below] = [region({ class: "stack" }), region({ class: "stack" })];
  const title = h("h2", {});

  function draw(latest) {
    title.textContent = latest.notes ? "Add a folder" : "Add your notes";
    above.update(latest, () => [latest.notes ? overview(latest) : null, listing("Folders", latest.folders.map(folder))]);
    below.update(latest, () => details(latest));
  }

  // The form stands apart from what is redrawn, so that typing in it is not disturbed.
  const adding = h("section", { class: "card stack" }, title, addFolderForm(status));
  main.classList.add("library", "stack");
  main.append(h("h1", {}, "Library"), poll("/api/status", draw, signal), above, adding, below);
  draw(status);
}

function details(status) {
  return [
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
