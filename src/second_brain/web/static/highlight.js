// Finding a passage in a rendered note. Only letters and digits are compared, since the rest depends on rendering.

import { h, textNodes } from "./ui.js";

const ANCHOR_LETTERS = 60;

/** The letters under `root` as one string, and the text node and offset of each. */
function lettersOf(root) {
  const places = [];
  let letters = "";
  for (const node of textNodes(root)) {
    for (const word of node.data.matchAll(/[\p{L}\p{N}\p{M}]+/gu)) {
      letters += word[0];
      for (let at = 0; at < word[0].length; at++) places.push({ node, offset: word.index + at });
    }
  }
  return { letters, places };
}

/** The whole passage, or else as much as its two ends vouch for: it may have begun on the page before. */
function find(letters, wanted, from) {
  const whole = letters.indexOf(wanted, from);
  if (whole >= 0) return [whole, whole + wanted.length];
  const head = letters.indexOf(wanted.slice(0, ANCHOR_LETTERS), from);
  const tail = letters.indexOf(wanted.slice(-ANCHOR_LETTERS), Math.max(head, from));
  if (tail >= 0) return [head >= 0 ? head : Math.max(from, tail + ANCHOR_LETTERS - wanted.length), tail + ANCHOR_LETTERS];
  return head >= 0 ? [head, head + ANCHOR_LETTERS] : null;
}

/** Mark the text of the element `passage` in `note`, by preference under `heading`. Says whether it was found. */
export function highlight(note, passage, heading) {
  const { letters, places } = lettersOf(note);
  const wanted = lettersOf(passage).letters;
  const title = [...note.querySelectorAll("h2")].find((element) => element.textContent === heading);
  const section = title ? places.findLastIndex(({ node }) => title.contains(node)) + 1 : 0;
  const found = wanted && (find(letters, wanted, section) ?? find(letters, wanted, 0));
  if (!found) return false;
  const [first, last] = [places[found[0]], places[found[1] - 1]];
  const nodes = textNodes(note);
  for (const node of nodes.slice(nodes.indexOf(first.node), nodes.indexOf(last.node) + 1)) {
    if (!node.data.trim()) continue;
    // Punctuation that touches either end belongs to the passage.
    const before = node === first.node ? node.data.slice(0, first.offset).replace(/[\p{P}\p{S}]{1,9}$/u, "") : "";
    const after = node === last.node ? node.data.slice(last.offset + 1).replace(/^[\p{P}\p{S}]+/u, "") : "";
    node.replaceWith(before, h("mark", {}, node.data.slice(before.length, node.length - after.length)), after);
  }
  return true;
}
