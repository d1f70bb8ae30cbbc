// The pieces that every view is built from. Strings only ever become text nodes.

import { post } from "./api.js";
import { thisTab } from "./storage.js";

const TEXTS_AT_ONCE = 50;
const MOST_CACHED = 500;
const COPIED_MILLISECONDS = 2000;

function build(element, attributes, children) {
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value" && element.matches("textarea, select")) element.value = value;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function h(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** One of the product's own messages, with its `commands` set as code. */
export function message(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

const renderings = new Map();
const unrendered = [];

async function renderBatch() {
  const batch = unrendered.splice(0, TEXTS_AT_ONCE);
  if (unrendered.length) renderBatch();
  try {
    const { html } = await post("/api/render", { texts: batch.map(({ text }) => text) });
    if (renderings.size > MOST_CACHED) renderings.clear();
    batch.forEach(({ text, resolve }, index) => {
      renderings.set(text, html[index]);
      resolve(html[index]);
    });
  } catch (error) {
    for (const { reject } of batch) reject(error);
  }
}

// The only place where markup is parsed, and it comes from the server's sanitiser.
export function fill(element, html) {
  element.innerHTML = html;
  return element;
}

/** Markdown as an element, once the server has rendered it. Texts asked for together share a request. */
export async function rendered(text, element = h("div", { class: "markdown" })) {
  if (renderings.has(text)) return fill(element, renderings.get(text));
  const html = new Promise((resolve, reject) => unrendered.push({ text, resolve, reject }));
  if (unrendered.length === 1) queueMicrotask(renderBatch);
  return fill(element, await html);
}

/** Markdown as an element at once: plain text until its rendering arrives. */
export function markdown(text) {
  const element = h("div", { class: "markdown" }, h("p", {}, text));
  rendered(text ?? "", element).catch(showError);
  return element;
}

export function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

/** Outside code, put `replace(group)` in place of each match of a pattern that has one group. */
export function replaceInText(root, pattern, replace) {
  for (const node of textNodes(root).filter((text) => !text.parentElement.closest("code, a"))) {
    node.replaceWith(...node.data.split(pattern).map((part, index) => (index % 2 ? replace(part) : part)));
  }
}

/** A button that copies `text`, and says for a moment that it has. */
export function copyButton(text, label, attributes = {}) {
  const onclick = ({ target }) =>
    navigator.clipboard.writeText(text).then(() => {
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = label), COPIED_MILLISECONDS);
    }, showError);
  return h("button", { type: "button", class: "quiet", "aria-live": "polite", onclick, ...attributes }, label);
}

export function clearError() {
  document.getElementById("errors").replaceChildren();
}

export function showError(error) {
  if (error.name === "AbortError") return;
  const text = h("span", {}, message(error.message ?? String(error)));
  const dismiss = h("button", { type: "button", class: "quiet", onclick: clearError }, "Dismiss");
  document.getElementById("errors").replaceChildren(h("div", { role: "alert" }, text, dismiss));
}

/** Keep what is typed in a field over a reload, until its form is submitted. */
export function draftField(element, key) {
  element.dataset.draft = `draft:${key}`;
  element.value = thisTab.read(element.dataset.draft) ?? element.value;
  element.addEventListener("input", () => thisTab.write(element.dataset.draft, element.value));
  return element;
}

const draftsIn = (root) => root.querySelectorAll("[data-draft]");
addEventListener("submit", ({ target }) => draftsIn(target).forEach((field) => thisTab.write(field.dataset.draft, null)), true);
// A submission that failed, or is under way, leaves its text in the field.
addEventListener("pagehide", () => draftsIn(document).forEach((field) => thisTab.write(field.dataset.draft, field.value)));
