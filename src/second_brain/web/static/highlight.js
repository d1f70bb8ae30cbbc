// Marking words in rendered text. Only letters and digits are compared, since the rest depends on rendering.

import { h, textNodes } from "./ui.js";

/** The letters under `root` as one string, and the text node and offset of each. */
function lettersOf(root) {
  const places = [];
  let letters = "";
  for (const node of textNodes(root)) {
    for (const word of node.data.matchAll(/[\p{L}\p{N}\p{M}]+/gu)) {
      letters += word[0];
      for (let at = 0; at < word[0].length; at++) places.push({ node, offset: word.index + at, starts: at === 0, ends: at === word[0].length - 1 });
    }
  }
  return { letters, places };
}

/** The first and last letter of `words`: as whole words if they stand so anywhere. */
function find({ letters, places }, words) {
  const wanted = lettersOf(h("span", {}, words)).letters;
  let found = null;
  for (let at = wanted ? letters.indexOf(wanted) : -1; at >= 0; at = letters.indexOf(wanted, at + 1)) {
    const span = [at, at + wanted.length - 1];
    if (places[span[0]].starts && places[span[1]].ends) return span;
    found ??= span;
  }
  return found;
}

/** Mark each of `phrases` under `root`, and those that follow one another as one. Says whether any was found. */
export function highlight(root, phrases) {
  const text = lettersOf(root);
  const spans = [];
  for (const span of phrases.map((words) => find(text, words)).filter(Boolean).sort(([a], [b]) => a - b)) {
    const last = spans.at(-1);
    if (last && span[0] <= last[1] + 1) last[1] = Math.max(last[1], span[1]);
    else spans.push(span);
  }
  // From the end, since marking splits the text nodes after it.
  for (const [first, last] of spans.reverse()) mark(root, text.places[first], text.places[last]);
  return spans.length > 0;
}

function mark(root, first, last) {
  const nodes = textNodes(root);
  for (const node of nodes.slice(nodes.indexOf(first.node), nodes.indexOf(last.node) + 1)) {
    if (!node.data.trim()) continue;
    // Punctuation that touches either end belongs to the words.
    const start = node === first.node ? node.data.slice(0, first.offset).replace(/[\p{P}\p{S}]{1,9}$/u, "").length : 0;
    const after = node === last.node ? node.data.slice(last.offset + 1).replace(/^[\p{P}\p{S}]+/u, "") : "";
    node.after(h("mark", {}, node.data.slice(start, node.length - after.length)), after);
    node.data = node.data.slice(0, start);
  }
}
