// The files that a run wrote, each with a preview and a download.
import { bytes, get } from "./api.js";
import { regionList } from "./regions.js";
import { rowsTable } from "./table.js";
import { counted, h, markdown, showError } from "./ui.js";
import { button, failure } from "./workbench.js";

const FILES_AT_FIRST = 8;
const NUMBER = /^-?(?:0|[1-9]\d{0,8})(?:\.\d{1,6})?$/;

/** An element with `update(report)`. A preview stays open while other files arrive. */
export function filesCard(runPath) {
  const title = h("h2", {});
  const list = regionList({ role: "list" });
  const more = button("Show all", showAll, { class: "quiet" });
  const card = h("section", { class: "card plan-files", "aria-label": "Files written", hidden: true }, title, list, more);
  let most = FILES_AT_FIRST;
  let latest;

  function showAll() {
    most = Infinity;
    card.update(latest);
    list.children[FILES_AT_FIRST].querySelector("button").focus();
  }

  card.update = (report) => {
    const { files, steps, status } = (latest = report);
    card.hidden = !files.length;
    more.hidden = files.length <= most;
    title.textContent = `${counted(files.length, "file")} written`;
    const item = (file, at) => {
      const isOpen = at === 0 && status === "succeeded";
      return { key: file.path, data: [file, steps[file.step_id]?.ended_at, isOpen], draw: () => entry(runPath, file, isOpen) };
    };
    list.update(files.slice(0, most).map(item));
  };
  return card;
}

function entry(runPath, file, isOpen) {
  const name = file.name ?? file.path.split(/[\\/]/).pop();
  const route = (kind) => `${runPath}/${kind}?${new URLSearchParams({ path: file.path })}`;
  const shown = h("div", { class: "bench-column", role: "region", "aria-label": `Preview of ${name}`, hidden: true });
  const toggle = button("Preview", flip, { "aria-label": `Preview ${name}`, "aria-expanded": false });
  const save = button("Download", () => download(route("file"), name.split("/").pop()).catch(showError), { "aria-label": `Download ${name}` });

  async function flip() {
    toggle.ariaExpanded = shown.hidden;
    shown.hidden = !shown.hidden;
    if (shown.hidden) return;
    shown.replaceChildren(...(await get(route("preview")).then((found) => preview(name, found), (error) => [failure(error.message)])));
  }

  if (isOpen) flip();
  const label = h("span", { class: "plan-file-name", title: file.path }, h("code", {}, name), file.name ? "" : h("span", { class: "muted bench-small" }, " in your inbox"));
  return h("div", { class: "plan-file", role: "listitem" }, h("div", { class: "row" }, label, h("div", { class: "row" }, toggle, save)), shown);
}

function preview(name, { size, text, truncated, table }) {
  const plain = h("pre", { tabindex: 0 }, text);
  const formatted = table ? asTable(name, table) : /\.(md|markdown)$/i.test(name) && h("div", { class: "plan-document", tabindex: 0 }, markdown(text));
  plain.hidden = Boolean(formatted) || !size;
  const swap = button(
    "Show as text",
    () => {
      [plain.hidden, formatted.hidden] = [!plain.hidden, plain.hidden];
      swap.textContent = plain.hidden ? "Show as text" : "Show formatted";
    },
    { class: "link" },
  );
  const extent = `${counted(size, "byte")}.${truncated ? " Only the start is shown; the download has it all." : ""} `;
  return [formatted || "", plain, h("p", { class: "muted bench-small" }, extent, formatted && swap)];
}

function asTable(name, [columns, ...lines]) {
  const isNumeric = columns.map((_, at) => lines.every((line) => !line[at] || NUMBER.test(line[at])));
  const row = (line) => Object.fromEntries(line.map((cell, at) => [columns[at], cell && isNumeric[at] ? Number(cell) : cell]));
  return rowsTable(lines.map(row), { label: `Rows of ${name}`, columns, downloads: false });
}

// A plain link would not carry the token.
async function download(route, name) {
  const href = URL.createObjectURL(await bytes(route));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
