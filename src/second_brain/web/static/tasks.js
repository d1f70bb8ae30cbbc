// The Tasks view: the open tasks in the notes, by when they are due.

import { get } from "./api.js";
import { openNote, placeOf, rowSource } from "./note.js";
import { poll } from "./poll.js";
import { regionList } from "./regions.js";
import { h, message } from "./ui.js";
import { badge } from "./workbench.js";

const REFRESH_MILLISECONDS = 5000;
const TASKS_AT_A_TIME = 50;
const TONES = { Overdue: "bad", "This week": "warn", Later: "", Undated: "" };

const dayOf = (iso) => new Date(`${iso}T00:00`);

/** A week ends on Sunday. */
function groupOf({ due }) {
  if (!due) return "Undated";
  const today = new Date();
  today.setHours(0, 0, 0, 0);
  const sunday = new Date(today);
  sunday.setDate(today.getDate() + ((7 - today.getDay()) % 7));
  return dayOf(due) < today ? "Overdue" : dayOf(due) <= sunday ? "This week" : "Later";
}

export async function show(main, { signal }) {
  const groups = regionList({ class: "stack" });
  const none = h("p", { class: "muted" }, message("Your notes have no open tasks. Write one as `- [ ] Call the vet due 2027-01-15`."));
  const most = Object.fromEntries(Object.keys(TONES).map((title) => [title, TASKS_AT_A_TIME]));

  function draw({ rows }) {
    const tasks = Object.groupBy(rows, groupOf);
    const item = (title) => {
      const showMore = () => {
        const next = most[title];
        most[title] += TASKS_AT_A_TIME;
        draw({ rows });
        groups.querySelectorAll(`[aria-label="${title}"] li button`)[next].focus();
      };
      return { key: title, data: [tasks[title], most[title]], draw: () => group(title, tasks[title], most[title], showMore) };
    };
    groups.update(Object.keys(TONES).filter((title) => tasks[title]).map(item));
    none.hidden = rows.length > 0;
  }

  draw(await get("/api/tasks"));
  main.classList.add("tasks", "stack");
  main.append(h("h1", {}, "Tasks"), poll("/api/tasks", draw, signal, REFRESH_MILLISECONDS), none, groups);
}

function group(title, tasks, most, showMore) {
  return h(
    "section",
    { class: "card", "aria-label": title },
    h("h2", {}, title, badge(tasks.length.toLocaleString("en"), TONES[title])),
    h("ul", {}, tasks.slice(0, most).map((task) => line(task, title === "Overdue"))),
    tasks.length > most ? h("button", { type: "button", class: "quiet", onclick: showMore }, "Show more") : null,
  );
}

function line(task, isLate) {
  const source = rowSource(task);
  const spoken = (iso) => dayOf(iso).toLocaleDateString(undefined, { weekday: "short", day: "numeric", month: "short", year: "numeric" });
  const remarks = [placeOf(source), task.heading, task.priority && `${task.priority} priority`, task.scheduled && `scheduled ${spoken(task.scheduled)}`];
  return h(
    "li",
    {},
    h(
      "button",
      { type: "button", "data-focus": `${task.path}:${task.line}`, onclick: () => openNote(source) },
      h("span", {}, task.text),
      task.due ? h("time", { datetime: task.due, class: isLate ? "problem" : null }, spoken(task.due)) : null,
      h("span", { class: "muted" }, remarks.filter(Boolean).join(" · ")),
    ),
  );
}
