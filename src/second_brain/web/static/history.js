// Earlier conversations, councils or runs: all of them, with a search.

import { get, remove } from "./api.js";
import { h, showError } from "./ui.js";

const ENTRIES_AT_A_TIME = 50;
const FEW_ENTRIES = 5;
const TYPING_MILLISECONDS = 200;

function when(timestamp) {
  const time = new Date(timestamp);
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(undefined, today ? { timeStyle: "short" } : { dateStyle: "medium" });
}

/** Links to the entries of one kind, each at `#/ROUTE/ID`. Conversations can be deleted here too. */
export function historyList(kind, route, currentId) {
  let unlisted = [];
  let typing;
  const list = h("ul", { class: "history" });
  const remark = h("p", { class: "muted", role: "status" });
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_MILLISECONDS);
  };
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": `Search the ${kind}s`, hidden: true, oninput });
  const more = h("button", { type: "button", class: "quiet", hidden: true, onclick: () => listMore()[0].firstChild.focus() }, "Show more");

  async function load() {
    const words = search.value;
    try {
      const entries = await get(`/api/history?${new URLSearchParams({ kind, search: words })}`);
      if (words !== search.value) return;
      if (entries.length > (kind === "conversation" ? 0 : FEW_ENTRIES)) search.hidden = false;
      remark.textContent = entries.length ? "" : words ? "None has these words." : "Nothing yet.";
      unlisted = entries;
      list.replaceChildren();
      listMore();
    } catch (error) {
      showError(error);
    }
  }

  function listMore() {
    const items = unlisted.splice(0, ENTRIES_AT_A_TIME).map(item);
    list.append(...items);
    more.hidden = !unlisted.length;
    return items;
  }

  function item({ id, title, last_active }) {
    const name = title || "Untitled";
    const link = { href: `#/${route}/${encodeURIComponent(id)}`, "aria-current": id === currentId ? "page" : null };
    const element = h("li", {}, h("a", link, h("span", {}, name), h("time", { datetime: last_active }, when(last_active))));
    const deleting = { type: "button", class: "quiet", "aria-label": `Delete “${name}”`, title: "Delete", onclick: () => confirmDeletion(element, id, name) };
    if (kind === "conversation") element.append(h("button", deleting, "✕"));
    return element;
  }

  function confirmDeletion(element, id, name) {
    function keep() {
      asking.replaceWith(element);
      element.lastChild.focus();
    }

    async function erase({ target }) {
      target.disabled = true;
      try {
        await remove(`/api/conversations/${encodeURIComponent(id)}`);
      } catch (error) {
        keep();
        return showError(error);
      }
      (asking.nextSibling?.firstChild ?? search).focus();
      asking.remove();
      if (id === currentId) location.hash = `#/${route}`;
    }

    // Keep lies where the cross was, so a double click deletes nothing.
    const buttons = [h("button", { type: "button", class: "quiet problem", onclick: erase }, "Delete for good"), h("button", { type: "button", class: "quiet", onclick: keep }, "Keep")];
    const asking = h("li", { class: "asks" }, h("span", {}, name), buttons);
    element.replaceWith(asking);
    asking.lastChild.focus();
  }

  load();
  return h("div", { class: "history-finder" }, search, list, remark, more);
}
