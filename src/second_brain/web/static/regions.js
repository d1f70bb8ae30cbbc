// Parts of a live view that are redrawn only when their data changes, so focus, selection and scrolling survive.
import { h } from "./ui.js";

/** An element with `update(data, draw)`. It is hidden while `draw` gives nothing. */
export function region(attributes = {}) {
  const element = h("div", attributes);
  let drawn;
  element.hidden = true;
  element.update = (data, draw) => {
    const now = JSON.stringify([data]);
    if (now === drawn) return;
    drawn = now;
    const focused = element.contains(document.activeElement) && document.activeElement.dataset.focus;
    const { scrollLeft, scrollTop } = element;
    element.replaceChildren(...[draw()].flat(Infinity).filter(Boolean));
    element.hidden = !element.firstChild;
    element.scrollTo(scrollLeft, scrollTop);
    if (focused) element.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  };
  return element;
}

/** An element with `update(items)`, where each item is `{key, data, draw}` and has a region of its own. */
export function regionList(attributes = {}) {
  const element = h("div", attributes);
  let regions = new Map();
  element.update = (items) => {
    const kept = new Map(items.map(({ key }) => [key, regions.get(key) ?? region()]));
    for (const [key, each] of regions) if (!kept.has(key)) each.remove();
    items.forEach(({ key, data, draw }, at) => {
      const each = kept.get(key);
      if (element.children[at] !== each) element.insertBefore(each, element.children[at] ?? null);
      each.update(data, draw);
    });
    regions = kept;
    element.hidden = !items.length;
  };
  return element;
}
