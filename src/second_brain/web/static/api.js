// Calls to the server. Each throws an Error whose message can be shown as it is.

import { lasting } from "./storage.js";

const UNREACHABLE = "Second Brain is not answering. Start it with `brain web`, and open the address that it prints.";
const NO_TOKEN = "This page needs its token. Open the whole address that `brain web` printed.";
let token = lasting.read("token");

/** The server is away, or is a later launch than the token's. Either can mend while the page stays open. */
export class Disconnected extends Error {}

// The address of a new launch, opened in any tab, reconnects the others too.
addEventListener("storage", ({ key }) => key === "token" && (token = lasting.read("token")));

export function useToken(launched) {
  token = launched;
  lasting.write("token", token);
}

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Disconnected(UNREACHABLE);
}

async function request(path, body, signal, method = body ? "POST" : "GET") {
  if (!token) throw new Error(NO_TOKEN);
  const options = { method, headers: { Authorization: `Bearer ${token}` }, signal };
  if (body) {
    options.headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const response = await fetch(path, options).catch(unreachable);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const Failure = response.status === 401 ? Disconnected : Error;
  throw new Failure(problem.error ?? `The server answered with status ${response.status}.`, { cause: problem });
}

export async function get(path) {
  return (await request(path)).json();
}

export async function bytes(path) {
  return (await request(path)).blob();
}

export async function post(path, body) {
  return (await request(path, body ?? {})).json();
}

export async function remove(path) {
  await request(path, null, undefined, "DELETE");
}

/** Read server-sent events until they end. Aborting `signal` ends them quietly. */
export async function stream(path, body, onEvent, signal) {
  try {
    const response = await request(path, body, signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (;;) {
      const { done, value } = await reader.read().catch(unreachable);
      if (done) return;
      const messages = (unread + value).split(/\r?\n\r?\n/);
      unread = messages.pop();
      for (const message of messages) {
        const data = field(message, "data");
        if (data && !signal?.aborted) onEvent(field(message, "event"), JSON.parse(data));
      }
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}

function field(message, name) {
  const lines = message.split(/\r?\n/).filter((line) => line.startsWith(`${name}:`));
  return lines.map((line) => line.slice(name.length + 1).trim()).join("\n");
}
