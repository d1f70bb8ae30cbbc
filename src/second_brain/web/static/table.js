// Rows as a table that sorts, and downloads as CSV.

import { counted, h, showError } from "./ui.js";

const ROWS_AT_FIRST = 10;
const ROWS_AT_A_TIME = 100;
const LIKE_A_FORMULA = /^(?:\s*[=+\-@]|[\t\r\n])/;
const inOrder = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" }).compare;

const isEmpty = (cell) => cell == null || cell === "";

export function written(cell) {
  // Four figures go without a separator, since they may be a year.
  if (typeof cell === "number") return cell.toLocaleString("en", { maximumFractionDigits: 6, useGrouping: "min2" });
  return typeof cell === "object" && cell ? JSON.stringify(cell) : String(cell ?? "");
}

/** Empty cells come last, whichever the direction. */
function sorted(rows, { column, sign }) {
  if (column === undefined) return rows;
  return rows.toSorted(({ [column]: a }, { [column]: b }) => {
    if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : inOrder(written(a), written(b)));
  });
}

/** Text that starts like a formula gets an apostrophe before it, as in `brain query --csv`. */
function csvCell(cell) {
  if (typeof cell === "number") return String(cell);
  const text = written(cell).replace(LIKE_A_FORMULA, "'$&");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function download(name, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  // Without the byte order mark, Excel does not read it as UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  h("a", { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

/**
 * `rows` are objects with the same keys. Of the options, only `label` is needed:
 * - `columns`: their order. `hidden` ones, and empty ones, are in the CSV alone.
 * - `place(row)`: a button for a last column, which a click anywhere on the row presses.
 * - `total` and `fetchAll()`: for when `rows` are only the first. The rest is fetched to sort, download or show more.
 * - `downloads: false`: for rows that are only a sample, or have a file of their own.
 */
export function rowsTable(rows, { label, columns = Object.keys(rows[0] ?? {}), hidden = [], place, total = rows.length, fetchAll, downloads = true }) {
  let order = {};
  let most = rows.length > ROWS_AT_FIRST + 2 ? ROWS_AT_FIRST : rows.length;
  const [head, body] = [h("tr", {}), h("tbody", {})];
  const count = h("span", { class: "muted", role: "status" });
  const headers = new Map(columns.map((column) => [column, header(column)]));
  const more = h("button", { type: "button", class: "quiet", onclick: withAllRows(showMore) }, "Show more");
  const save = withAllRows(() => download(label.toLowerCase().replace(/\W+/g, "-"), columns, sorted(rows, order)));
  const frame = h("div", { class: "rows-frame", role: "region", "aria-label": label, tabindex: 0 }, h("table", {}, h("thead", {}, head), body));

  function withAllRows(act) {
    return async () => {
      try {
        if (fetchAll && rows.length < total) {
          rows = await fetchAll();
          total = rows.length;
        }
        act();
        draw();
      } catch (error) {
        showError(error);
      }
    };
  }

  function showMore() {
    most += ROWS_AT_A_TIME;
    if (most >= rows.length) frame.focus({ preventScroll: true });
  }

  function header(column) {
    const onclick = withAllRows(() => (order = { column, sign: order.column === column ? -order.sign : 1 }));
    return h("th", { scope: "col" }, h("button", { type: "button", onclick }, column));
  }

  function line(row, shown) {
    const opener = place?.(row);
    const onclick = ({ target }) => {
      if (opener.contains(target) || !getSelection().isCollapsed) return;
      opener.focus({ preventScroll: true });
      opener.click();
    };
    const cells = shown.map((column) => h("td", { class: headers.get(column).className }, written(row[column])));
    return h("tr", opener ? { class: "opens", onclick } : {}, cells, place ? h("td", { class: "short" }, opener) : null);
  }

  function draw() {
    for (const [column, th] of headers) {
      const cells = rows.map((row) => row[column]).filter((cell) => !isEmpty(cell));
      th.hidden = hidden.includes(column) || !cells.length;
      th.classList.toggle("number", cells.every((cell) => typeof cell === "number"));
      th.classList.toggle("short", cells.every((cell) => written(cell).length <= 16));
      th.ariaSort = column === order.column ? (order.sign > 0 ? "ascending" : "descending") : null;
    }
    const shown = columns.filter((column) => !headers.get(column).hidden);
    body.replaceChildren(...sorted(rows, order).slice(0, most).map((row) => line(row, shown)));
    const drawn = body.children.length;
    count.textContent = `${drawn < total ? `${drawn.toLocaleString("en")} of ` : ""}${counted(total, "row")}`;
    more.hidden = drawn >= (fetchAll ? total : rows.length);
  }

  head.append(...headers.values(), ...(place ? [h("th", { scope: "col" }, "Note")] : []));
  draw();
  const tools = h("div", { class: "row" }, count, more, downloads && h("button", { type: "button", class: "quiet", onclick: save }, "Download CSV"));
  return h("div", { class: "rows" }, frame, tools);
}
