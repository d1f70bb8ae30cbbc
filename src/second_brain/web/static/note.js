// Citations, and the pane that shows a cited passage in its note.

import { post } from "./api.js";
import { highlight } from "./highlight.js";
import { thisTab } from "./storage.js";
import { h, message, rendered, replaceInText, showError } from "./ui.js";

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

/** Show the note of `source`, at its passage or else at `page`. */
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
  const marks = pane.querySelectorAll("mark");
  marks[0]?.scrollIntoView({ block: marks.length > 3 ? "start" : "center" });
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
  if (!source.path) return asCited(source, `A memory from ${source.provider}. It has no file.`);
  const note = await post("/api/note", { path: source.path, ...(page ? { page } : { passage: source.text }) });
  const [body, passage] = await Promise.all([rendered(note.text), rendered(source.text ?? "")]);
  const found = highlight(body, passage, source.heading);
  replaceInText(body, /!?\[\[([^[\]\n]+)\]\]/, (link) => wikilink(link, note.links));
  const lost = source.text && !found && !page;
  return [
    header({ ...source, title: note.title, generated: note.generated }, note.tags),
    h(
      "article",
      { class: "stack" },
      lost ? quotation(source, "The note no longer has this passage as it was cited.") : null,
      body,
      pager(source, note),
      related("Links to", note.links),
      related("Linked from", note.backlinks),
    ),
  ];
}

function asCited(source, reason) {
  return [header(source, []), h("article", {}, quotation(source, reason))];
}

function quotation({ text }, reason) {
  const passage = text ? h("p", {}, h("mark", {}, text)) : null;
  return h("div", { class: "card markdown" }, h("p", { class: "muted" }, message(reason)), passage);
}

function header(source, tags) {
  const copy = ({ target }) => navigator.clipboard.writeText(source.path).then(() => (target.textContent = "Copied"), showError);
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
    source.path && !inVault ? h("button", { type: "button", class: "quiet", onclick: copy }, "Copy path") : null,
    h("button", { type: "button", class: "quiet", "aria-label": "Close the note", title: "Close (Esc)", onclick: closeNote }, "✕"),
  );
}

function noteLink(path, label = noteName(path)) {
  return h("button", { type: "button", class: "link", onclick: () => openNote({ path, title: noteName(path) }) }, label);
}

function wikilink(link, paths) {
  const [target, label = target] = link.split("|");
  const name = target.split("#")[0].split("/").pop().trim().toLowerCase();
  const path = paths.find((candidate) => noteName(candidate).toLowerCase() === name);
  return path ? noteLink(path, label) : label;
}

function related(title, paths) {
  if (!paths.length) return null;
  return h("p", { class: "row related" }, h("span", { class: "muted" }, title), paths.map((path) => noteLink(path)));
}

function pager(source, { page, pages }) {
  if (pages < 2) return null;
  const turn = (label, to) => h("button", { type: "button", disabled: to < 1 || to > pages, onclick: () => openNote(source, to) }, label);
  const place = h("span", { class: "muted" }, `Part ${page} of ${pages}`);
  return h("nav", { class: "row", "aria-label": "Parts of the note" }, turn("Previous", page - 1), place, turn("Next", page + 1));
}
