// The shell: the token, the route, the theme and the keys that work everywhere.

import { get, useToken } from "./api.js";
import { closeNote, reopenNote } from "./note.js";
import { lasting } from "./storage.js";
import { clearError, h, message } from "./ui.js";

const VIEWS = new Map([["ask", "Ask"], ["council", "Council"], ["plans", "Plans"], ["tasks", "Tasks"], ["library", "Library"]]);
let visit = new AbortController();

/** An address that is pasted over an open page, after a restart, keeps that page's place. */
function takeToken(earlier) {
  const launched = location.hash.match(/^#token=([\w.~-]+)/);
  if (!launched) return;
  useToken(launched[1]);
  history.replaceState(null, "", earlier?.match(/#\/.*/)?.[0] ?? "#/ask");
}

function route() {
  const [, name, id, query] = location.hash.match(/^#\/(\w+)\/?([^?]*)\??(.*)$/) ?? [];
  return VIEWS.has(name) ? { name, id, query } : { name: "ask" };
}

async function navigate(earlier) {
  takeToken(earlier);
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const { name, id, query } = route();
  document.title = `${VIEWS.get(name)} · Second Brain`;
  for (const link of document.querySelectorAll("#bar nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  clearError();
  // Each visit has an element of its own, so a late reply cannot draw over the next view.
  const main = h("main", { tabindex: -1 });
  const mount = () => document.getElementById("view").replaceChildren(main);
  try {
    const [view, status] = await Promise.all([import(`./${name}.js`), get("/api/status")]);
    if (signal.aborted) return;
    mount();
    main.focus({ preventScroll: true });
    await view.show(main, { id: id ? decodeURIComponent(id) : null, query: new URLSearchParams(query), status, signal });
  } catch (error) {
    if (signal.aborted) return;
    main.className = "";
    main.replaceChildren(failure(error, id && name));
    mount();
  }
}

function failure(error, listing) {
  const retry = h("button", { type: "button", onclick: () => location.reload() }, "Try again");
  return h(
    "section",
    { class: "card stack", role: "alert" },
    h("h1", {}, "This could not be shown"),
    h("p", {}, message(error.message)),
    h("div", { class: "row" }, retry, listing ? h("a", { href: `#/${listing}` }, `Back to ${VIEWS.get(listing)}`) : null),
  );
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  lasting.write("theme", theme === system ? null : theme);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    const menu = document.querySelector("details.menu[open]");
    clearError();
    if (!menu) return closeNote();
    menu.open = false;
    menu.firstElementChild.focus();
  } else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("main textarea")?.focus();
  }
}

function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
}

document.documentElement.dataset.theme = lasting.read("theme") ?? "";
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("keydown", onKey);
addEventListener("pointerdown", closeOtherMenus);
addEventListener("hashchange", ({ oldURL }) => {
  closeNote();
  navigate(oldURL);
});
navigate().then(reopenNote);
