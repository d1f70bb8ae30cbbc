// How to get started, for whatever is still missing.

import { post } from "./api.js";
import { counted, h, message, showError } from "./ui.js";

function guide(title, ...steps) {
  const step = ([text, command]) => [h("p", {}, message(text)), command ? h("pre", {}, h("code", {}, command)) : null];
  return h("section", { class: "card stack" }, h("h2", {}, title), steps.map(step));
}

export function addNotesGuide(status) {
  const section = guide("Add your notes", ["Markdown, text, PDF, Office files and more are read where they lie, and never changed."]);
  section.append(addFolderForm(status));
  return section;
}

/** A field for a folder's path, or else why there is none. */
export function addFolderForm({ cannot_add: reason }) {
  if (reason) return h("p", { class: "muted" }, message(reason));
  const field = h("input", { placeholder: "~/notes", "aria-label": "Folder to add", required: true, spellcheck: "false", autocapitalize: "off" });
  const hint = message("The whole path, on the machine that runs Second Brain. In a terminal: `brain add ~/notes`");
  const outcome = h("p", { class: "muted", role: "status" }, hint);

  function say(text, tone = "muted") {
    outcome.className = tone;
    outcome.replaceChildren(...message(text));
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (field.readOnly) return;
    field.readOnly = true;
    say("Reading the folder. You can ask before it is done.");
    try {
      const { added, notices } = await post("/api/folders", { path: field.value });
      field.value = "";
      say([added ? `Added ${counted(added, "note")}.` : "The folder is added, and is followed from now on.", ...notices].join(" "));
    } catch (error) {
      // The welcome may have moved on meanwhile.
      if (outcome.isConnected) say(error.message, "problem");
      else showError(error);
    } finally {
      field.readOnly = false;
    }
  }

  return h("form", { class: "add-folder", onsubmit }, field, h("button", { class: "primary" }, "Add folder"), outcome);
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
