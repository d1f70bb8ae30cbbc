// How to get started, for whatever is still missing.

import { h, message } from "./ui.js";

function guide(title, ...steps) {
  const step = ([text, command]) => [h("p", {}, message(text)), command ? h("pre", {}, h("code", {}, command)) : null];
  return h("section", { class: "card stack" }, h("h2", {}, title), steps.map(step));
}

export function addNotesGuide({ folders }) {
  const lead = folders.length ? "Nothing has been read from your folders yet. To add another:" : "In a terminal, name a folder of notes:";
  return guide(
    "Add your notes",
    [lead, "brain add ~/notes"],
    ["Markdown, text, PDF, Office files and more are read where they lie, and never changed. The Library shows how far it has come."],
  );
}

export function chatModelGuide({ chat_model_problem: problem }) {
  return guide(
    "Connect a chat model",
    ...(problem ? [[problem]] : []),
    ["Ask works without one. The council and the planner need one. For Claude:", "export ANTHROPIC_API_KEY=…"],
    ["Or for a server of your own, such as Ollama:", "export SECOND_BRAIN_MODEL=qwen3:8b\nexport SECOND_BRAIN_BASE_URL=http://127.0.0.1:11434/v1"],
    ["Then start `brain web` again. `brain doctor` checks the connection."],
  );
}
