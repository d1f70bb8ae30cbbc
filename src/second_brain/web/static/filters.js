// The limits on what a question searches, and how hard.

import { get } from "./api.js";
import { counted, draftField, h, showError } from "./ui.js";

const DAY = { type: "date", min: "1000-01-01", max: "9999-12-31" };
const FIELDS = {
  since: ["From", DAY],
  until: ["Up to", DAY],
  folder: ["Folder", { placeholder: "Any", list: "folders" }],
  tags: ["Tags", { placeholder: "Any", list: "tags" }],
  file_type: ["File type", { placeholder: "Any", list: "file_types" }],
};
const TERMINAL_ONLY = { exact: "With", without: "Without", where: "Where" };
const MODES = { conversation: "Balanced", fast: "Fast", accurate: "Accurate" };
const MOST_NAMED = 6;

const folded = (text) => text.normalize().toLowerCase();
/** With `a/b` there is also `a`. */
const withParents = (names) => [...new Set(names.flatMap((name) => name.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"))))];

async function fetchChoices() {
  const { folders, tags, file_types: types } = await get("/api/filters");
  return { folder: withParents(folders), tags: withParents(tags), file_type: types };
}

/** What was typed, as the notes spell it. */
function chosen(typed, choices, noun) {
  const same = choices.includes(typed) ? [typed] : choices.filter((choice) => folded(choice) === folded(typed));
  if (same.length === 1) return same[0];
  const near = choices.filter((choice) => folded(choice).includes(folded(typed).slice(0, 3)));
  const named = near.length ? near : choices;
  const offer = named.length ? ` Try ${named.slice(0, MOST_NAMED).join(", ")}${named.length > MOST_NAMED ? "…" : "."}` : "";
  throw new Error(`Your notes have no ${noun} “${typed}”.${offer}`);
}

/** A field's value for the request. Throws what is wrong with it. */
function read({ name, value, validity, form }, choices) {
  const typed = value.trim();
  if (!validity.valid) throw new Error(`“${FIELDS[name][0]}” is not a whole date. Give its day, month and year, or clear it.`);
  if (name === "until" && typed < form.elements.since.value) throw new Error("“Up to” is before “From”.");
  if (name === "file_type") return chosen(typed.replace(/^[*.]+/, ""), choices.file_type, "file type");
  // A whole path is for the server to check.
  if (name === "folder") return /^(?:[~/\\]|\w:)/.test(typed) ? typed : chosen(typed.replaceAll("\\", "/").replace(/\/+$/, ""), choices.folder, "folder");
  if (name !== "tags") return typed;
  const parts = typed.split(",").map((part) => part.trim().replace(/^#/, ""));
  const tags = parts.flatMap((part) => (choices.tags.includes(folded(part)) ? part : (part.match(/[^\s#]\S*/g) ?? [])));
  return tags.map((tag) => chosen(tag, choices.tags, "tag"));
}

/** Gives the `element`, the `request()` fields that it stands for, `restore(filters)` and `clear()`. */
export function filterMenu() {
  const field = ([name, [, attributes]]) => draftField(h("input", { name, autocomplete: "off", ...attributes }), `filter:${name}`);
  const inputs = Object.entries(FIELDS).map(field);
  const lists = Object.fromEntries(Object.entries(FIELDS).flatMap(([name, [, { list }]]) => (list ? [[name, h("datalist", { id: list })]] : [])));
  const mode = draftField(h("select", {}, Object.entries(MODES).map(([value, label]) => h("option", { value }, label))), "mode");
  const summary = h("summary", {});
  const problem = h("p", { class: "problem", role: "alert" });
  const filled = () => inputs.filter((input) => input.value.trim() || input.validity.badInput);
  let choices = null;

  function describe() {
    const count = filled().length;
    summary.textContent = count ? `${counted(count, "filter")} on` : "Filters";
    summary.classList.toggle("on", count > 0);
  }

  function oninput({ target }) {
    problem.textContent = "";
    for (const input of inputs) input.ariaInvalid = null;
    if (target.name === "tags") offer("tags");
    describe();
  }

  /** A browser completes a field's whole text, so the tags before the last one are part of each choice. */
  function offer(name) {
    const before = name === "tags" ? (panel.elements.tags.value.match(/^.*,\s*/)?.[0] ?? "") : "";
    lists[name].replaceChildren(...(choices?.[name] ?? []).map((choice) => h("option", { value: before + choice })));
  }

  async function loadChoices() {
    choices = await fetchChoices();
    Object.keys(lists).forEach(offer);
  }

  function restore(filters) {
    for (const input of filters ? inputs : []) {
      input.value = [filters[input.name] ?? []].flat().join(", ");
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  /** Null if a field is wrong. The menu then opens there, and says why. */
  async function request() {
    if (filled().some(({ name }) => name in lists)) await loadChoices();
    const filters = {};
    for (const input of filled()) {
      try {
        filters[input.name] = read(input, choices);
      } catch (error) {
        element.open = true;
        problem.textContent = error.message;
        input.ariaInvalid = true;
        input.focus();
        return null;
      }
    }
    element.open = false;
    return { mode: mode.value, filters: filled().length ? filters : null };
  }

  const clear = () => restore({});
  const panel = h(
    "form",
    { class: "card" },
    inputs.map((input) => h("label", {}, FIELDS[input.name][0], input)),
    h("label", {}, "Mode", mode),
    Object.values(lists),
    problem,
    h("button", { type: "button", class: "link", onclick: clear }, "Clear filters"),
  );
  const ontoggle = () => element.open && loadChoices().catch(showError);
  // Half a date fires no input event.
  const element = h("details", { class: "menu filters", oninput, onfocusout: describe, ontoggle }, summary, panel);
  describe();
  return { element, request, restore, clear };
}

/** The filters that a question was asked with. */
export function filterChips(filters) {
  if (!filters) return null;
  const labels = [...Object.entries(FIELDS).map(([name, [label]]) => [name, label]), ...Object.entries(TERMINAL_ONLY)];
  const chips = labels.flatMap(([name, label]) => {
    const value = [filters[name] ?? []].flat().join(", ");
    return value ? h("li", { class: "badge" }, `${label}: ${value}`) : [];
  });
  return h("ul", { class: "row chips", "aria-label": "Asked with" }, chips);
}
