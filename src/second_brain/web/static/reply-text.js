// A reply's text as elements. It is no Markdown: a note's marks are gone already, so what is left is the writer's own.

import { copyButton, h } from "./ui.js";

const ITEM = /^( *)(-|\d+[.)]) (.*)$/;
const LINES_LEFT = /^(… and \d+ more lines?\.) Say "more" for the rest\.$/;
const CITATIONS = /(?: \((?:on|written) [^()]+\))?(?: \[\d+\])+$/gm;

/** Only code and what is struck out keep their marks in a reply. */
function inline(text) {
  return text.split(/(`[^`]+`|~~(?=\S)[^~]+~~)/).map((part, index) => {
    if (index % 2 === 0) return part;
    return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : h("s", {}, part.slice(2, -2));
  });
}

function copyable(element, text, what) {
  return h("div", { class: "copyable" }, element, copyButton(text, "Copy", { "aria-label": `Copy the ${what}` }));
}

/** The lines from the start of `lines` for which `belongs` holds. They are taken out. */
function take(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

const indentOf = (line) => line.search(/\S|$/);

/** The items at the first line's depth, each with what is indented under it. */
function lists(lines) {
  const made = [];
  while (lines.length) {
    const line = lines.shift();
    const [, , marker, text] = line.match(ITEM) ?? [];
    if (!marker) {
      made.push(h("div", {}, inline(line.trim())));
      continue;
    }
    const tag = marker === "-" ? "ul" : "ol";
    if (made.at(-1)?.localName !== tag) made.push(h(tag, {}));
    const under = take(lines, (other) => indentOf(other) > indentOf(line));
    made.at(-1).append(h("li", { value: tag === "ol" ? parseInt(marker) : null }, inline(text), lists(under)));
  }
  return made;
}

function block(lines, more) {
  if (/^`{3,}$/.test(lines[0])) {
    const fence = lines.shift();
    const code = take(lines, (line) => line !== fence).join("\n");
    lines.shift();
    return copyable(h("pre", { tabindex: 0 }, h("code", {}, code)), code, "code");
  }
  if (ITEM.test(lines[0])) {
    const items = take(lines, (line) => ITEM.test(line) || line.startsWith("  "));
    const text = items.join("\n").replace(CITATIONS, "");
    return copyable(h("div", {}, lists(items)), text, "list");
  }
  const line = lines.shift();
  const [, left] = line.match(LINES_LEFT) ?? [];
  if (left) return h("p", { class: "row muted" }, left, h("button", { type: "button", class: "answers", onclick: more }, "Show more"));
  return line.trim() ? h("p", {}, inline(line)) : null;
}

/** `more()` asks for the next part of a long list or piece of code. */
export function replyText(text, more) {
  const lines = text.split("\n");
  const blocks = [];
  while (lines.length) blocks.push(block(lines, more));
  return h("div", { class: "markdown" }, blocks);
}
