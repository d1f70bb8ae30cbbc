// A reply that was computed: its result and working, a chart of any groups, and the rows that were used.

import { post } from "./api.js";
import { rowLink } from "./note.js";
import { rowsTable, written } from "./table.js";
import { counted, h, showError, svg } from "./ui.js";

const MOST_BARS = 25;
const LISTED = /^(?:- |… and [\d,]+ more\. Narrow)/;

/** `words(text)` draws what is said. The list in it is left out where a chart or a table has the same. */
export async function computed(prose, computation, filters, words) {
  const { result, rows, sql, rows_sql: rowsSql } = computation;
  const lines = prose.split("\n");
  // A query that a model wrote has a result, and no rows behind it.
  const bars = barsOf(result, rowsSql ? lines.filter((line) => line.startsWith("- ")) : []);
  const listsRows = sql === rowsSql && rows.length > 0;
  const listsResult = result.length > (bars && rowsSql ? MOST_BARS : 1);
  const said = bars || listsRows || listsResult ? lines.filter((line) => !LISTED.test(line)) : lines;
  return [
    await words(said.join("\n")),
    bars ? chart(bars, computation.description) : null,
    listsResult ? table(result, { label: "Result" }) : null,
    rows.length ? usedRows(computation, filters) : null,
    rowsSql ? h("details", { class: "why" }, h("summary", {}, "The query"), h("div", {}, h("pre", {}, h("code", {}, sql)))) : null,
  ];
}

/** For a result that is a number by something. The reply's list has the names and amounts as the notes write them. */
function barsOf(result, listed) {
  const [name, amount, ...others] = Object.keys(result[0] ?? {}).filter((column) => column !== "place");
  if (result.length < 2 || others.length || !result.every((row) => typeof row[amount] === "number") || amount === "line") return null;
  return result.slice(0, MOST_BARS).map((row, at) => {
    const [, label = written(row[name]), figure = written(row[amount])] = listed[at]?.match(/^- (.+): (.*\d.*)$/) ?? [];
    return { label, figure, amount: row[amount] };
  });
}

function chart(bars, description) {
  const amounts = bars.map(({ amount }) => amount);
  const [least, most] = [Math.min(0, ...amounts), Math.max(0, ...amounts)];
  const share = (amount) => `${(100 * amount) / (most - least || 1)}%`;
  const bar = ({ label, figure, amount }) => {
    const shape = { x: share(Math.min(amount, 0) - least), width: share(Math.abs(amount)), height: "100%", rx: 3, class: amount < 0 ? "negative" : null };
    return h("div", { role: "listitem" }, h("span", {}, label), svg("svg", { "aria-hidden": true }, svg("rect", shape)), h("b", {}, figure));
  };
  return h("div", { class: "chart", role: "list", "aria-label": `Chart: ${description}` }, bars.map(bar));
}

function table(rows, options) {
  const place = rows.every(({ path }) => typeof path === "string") ? rowLink : undefined;
  // Of a task, the words and the dates matter most.
  const isTask = "scheduled" in rows[0] && "heading" in rows[0];
  return rowsTable(rows, { place, hidden: place ? ["path", "line", ...(isTask ? ["heading"] : [])] : [], ...options });
}

function usedRows({ rows, rows_sql: sql, row_count: total }, filters) {
  async function fetchAll() {
    // A question's dates are in its SQL, since they are about the rows and not their notes.
    const all = await post("/api/query", { sql, filters: filters && { ...filters, since: null, until: null } });
    const cause = all.truncated ? "No more can be shown here" : "Your notes have changed since";
    if (all.rows.length !== total) showError(new Error(`The answer used ${counted(total, "row")}. ${cause}: these are ${all.rows.length.toLocaleString("en")}.`));
    return all.rows;
  }

  return table(rows, { label: "Rows used", total, fetchAll });
}
