// Citations, and the pane that shows a cited passage in its note.

import { post } from "./api.js";
import { highlight } from "./highlight.js";
import { thisTab } from "./storage.js";
import { copyButton, fill, h, message, replaceInText } from "./ui.js";

const CHANGES = {
  changed: "This note has changed since it was cited. The marked words are still in it.",
  gone: "This note has changed, and no longer has the words that were cited.",
};
const pane = document.getElementById("note");
let opener = null;
let latest = null;

const shortPath = (path) => path.split(/[\\/]/).slice(-2).join("/");
const noteName = (path) => path.split(/[\\/]/).pop().replace(/\.\w+$/, "");

/** Such as `home/Flat.md:14`, as replies spell it. */
export function placeOf({ path, title, location }) {
  const file = path ? shortPath(path) : title;
  const [unit, number] = Object.entries(location ?? {}).find(([, value]) => value !== null) ?? [];
  if (!unit) return file;
  return unit === "line" ? `${file}:${number}` : `${file}, ${unit} ${number}`;
}

export function labelOf({ title, heading }) {
  return heading ? `${title} › ${heading}` : title;
}

export function citation(source, number) {
  const name = `Source ${number}: ${labelOf(source)}`;
  const onclick = () => openNote(source);
  return h("button", { type: "button", class: "citation", title: name, "aria-label": name, onclick }, String(number));
}

/** The words by which a row or a task is found again, should its line have moved. */
export function cellsOf({ path, heading, state, priority, ...cells }) {
  return Object.values(cells).filter((cell) => typeof cell === "string");
}

export function rowSource(row) {
  return { path: row.path, title: noteName(row.path), location: row.line ? { line: row.line } : null, cells: cellsOf(row) };
}

/** A button for a row of the notes' tables, which opens its note there. */
export function rowLink(row) {
  const name = noteName(row.path) + (row.line ? `:${row.line}` : "");
  return h("button", { type: "button", class: "link", "aria-label": `Open ${name}`, onclick: () => openNote(rowSource(row)) }, name);
}

/**
 * Show the note of `source` at what was cited, or else at `page`.
 * A source may also have the reply's `quotation` and its `key` words, or a row's `cells`.
 */
export async function openNote(source, page) {
  if (!pane.contains(document.activeElement)) opener = document.activeElement;
  const opening = (latest = { source, page });
  const parts = await contents(source, page).catch((error) => asCited(source, error.message));
  if (opening !== latest) return;
  thisTab.write("note", { ...opening, at: location.hash });
  pane.replaceChildren(...parts);
  pane.hidden = false;
  pane.focus({ preventScroll: true });
  pane.scrollTop = 0;
  const cited = pane.querySelector(".note-text mark") ?? pane.querySelector(".quoted");
  cited?.scrollIntoView({ block: "center", inline: "nearest" });
}

export function closeNote() {
  const hadFocus = pane.contains(document.activeElement);
  latest = null;
  pane.hidden = true;
  pane.replaceChildren();
  thisTab.write("note", null);
  if (hadFocus) opener?.focus();
}

/** After a reload, bring back the note that was open. */
export function reopenNote() {
  const open = thisTab.read("note");
  if (open?.at === location.hash) openNote(open.source, open.page);
}

async function contents(source, page) {
  if (source.provider === "query") return [header(source, []), queried(source)];
  if (!source.path) return asCited(source, `A memory from ${source.provider}. It has no file.`);
  const { path, text, quotation, key, cells, heading, location } = source;
  const number = Object.values(location ?? {}).find(Boolean);
  const note = await post("/api/note/shown", { path, passage: cells ? "" : text, quotation, key, cells, heading, number, page });
  const body = fill(h("div", { class: "markdown note-text" }), note.html);
  replaceInText(body, /!?\[\[([^[\]\n]+)\]\]/, (link) => wikilink(link, note.links));
  for (const [at, words] of Object.entries(note.quoted)) markBlock(body.querySelector(`[data-block="${at}"]`), words);
  return [
    header({ ...source, title: note.title, generated: note.generated, location: note.location }, note.tags, note.cited),
    h("article", { class: "stack" }, note.cited === "gone" ? citedWords(source, "It was cited as:") : null, body, pager(source, note), neighbours(note)),
  ];
}

function markBlock(element, words) {
  element.classList.add("quoted");
  // A block's Markdown can hide words that the reply showed, or add some.
  if (!highlight(element, words) && words.length) highlight(element, [element.textContent]);
}

/** A council's query, whose heading is its SQL and whose text is the rows as they were given to it. */
function queried({ heading, text }) {
  return h("article", { class: "stack" }, h("p", {}, h("code", {}, heading)), h("pre", { tabindex: 0 }, text));
}

function asCited(source, reason) {
  return [header(source, []), h("article", {}, citedWords(source, reason))];
}

function citedWords({ text, quotation, cells }, reason) {
  const words = quotation || cells?.join(" · ") || text;
  const passage = words ? h("blockquote", {}, words) : null;
  return h("div", { class: "card markdown as-cited" }, h("p", { class: "muted" }, message(reason)), passage);
}

function header(source, tags, cited) {
  const inVault = source.uri?.startsWith("obsidian://open?");
  return h(
    "header",
    {},
    h(
      "div",
      {},
      h("h2", {}, source.title),
      h(
        "p",
        { class: "row muted" },
        source.path ? h("span", { title: source.path }, placeOf(source)) : null,
        tags.map((tag) => h("span", {}, `#${tag}`)),
        source.generated ? h("span", { class: "badge warn" }, "Written by a model") : null,
      ),
    ),
    inVault ? h("a", { class: "button quiet", href: source.uri }, "Open in Obsidian") : null,
    source.path && !inVault ? copyButton(source.path, "Copy path") : null,
    h("button", { type: "button", class: "quiet", "aria-label": "Close the note", title: "Close (Esc)", onclick: closeNote }, "✕"),
    CHANGES[cited] ? h("p", { class: "changed", role: "status" }, CHANGES[cited]) : null,
  );
}

function noteLink(path, label = noteName(path)) {
  return h("button", { type: "button", class: "link", title: shortPath(path), onclick: () => openNote({ path, title: noteName(path) }) }, label);
}

function wikilink(link, paths) {
  const [target, label = target] = link.split("|");
  const name = target.split("#")[0].split("/").pop().trim().toLowerCase();
  const path = paths.find((candidate) => noteName(candidate).toLowerCase() === name);
  return path ? noteLink(path, label) : label;
}

function neighbours({ links, backlinks, nearest }) {
  const unlinked = nearest.filter((path) => !links.includes(path) && !backlinks.includes(path));
  const lists = Object.entries({ "Links to": links, "Linked from": backlinks, "Related notes": unlinked }).filter(([, paths]) => paths.length);
  const list = ([title, paths]) => h("nav", { "aria-label": title }, h("h3", {}, title), h("div", { class: "row" }, paths.map((path) => noteLink(path))));
  return lists.length ? h("footer", {}, lists.map(list)) : null;
}

function pager(source, { page, pages }) {
  if (pages < 2) return null;
  const turn = (label, to) => h("button", { type: "button", disabled: to < 1 || to > pages, onclick: () => openNote(source, to) }, label);
  const place = h("span", { class: "muted" }, `Part ${page} of ${pages}`);
  return h("nav", { class: "row", "aria-label": "Parts of the note" }, turn("Previous", page - 1), place, turn("Next", page + 1));
}
