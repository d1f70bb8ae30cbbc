// Keeping a view up to date.

import { get } from "./api.js";
import { h, message } from "./ui.js";

const REFRESH_MILLISECONDS = 2000;

/** Give `draw` the latest from `path` until `signal` aborts. The element that comes back tells of failures, which it outlasts. */
export function poll(path, draw, signal, milliseconds = REFRESH_MILLISECONDS) {
  const trouble = h("p", { class: "problem", role: "status", hidden: true });

  async function refresh() {
    if (signal.aborted) return;
    try {
      if (!document.hidden) draw(await get(path));
      trouble.hidden = true;
    } catch (error) {
      trouble.replaceChildren(...message(`This may be out of date, and is tried again. ${error.message}`));
      trouble.hidden = false;
    }
    setTimeout(refresh, milliseconds);
  }

  setTimeout(refresh, milliseconds);
  return trouble;
}
