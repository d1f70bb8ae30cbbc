// A stored turn has no confidence, so the browser keeps that part of the latest replies.

import { lasting, thisTab } from "./storage.js";

const MOST_KEPT = 300;

const keyOf = (sessionId, turn) => `${sessionId} ${turn.timestamp}`;

function add(shelf, name, key, value) {
  const entries = [...Object.entries(shelf.read(name) ?? {}), [key, value]];
  shelf.write(name, Object.fromEntries(entries.slice(-MOST_KEPT)));
}

export function keepVerdict(turn, reply) {
  const { confidence, calibrated, reason_code: reason, embedded_fraction: embedded } = reply;
  const key = keyOf(reply.session_id, turn);
  const verdict = { confidence, calibrated, reason, embedded, signals: reply.retrieval_metadata.routing?.why ?? [] };
  add(lasting, "verdicts", key, verdict);
  add(thisTab, "searches", key, reply.resolved_query);
  const [first] = reply.excerpts;
  const marked = first && first.key !== first.text ? first.key : "";
  add(thisTab, "marks", key, marked);
  return { ...verdict, searched: reply.resolved_query, marked };
}

/** Null for a reply that was given elsewhere, such as in the terminal. */
export function verdictOf(sessionId, turn) {
  const key = keyOf(sessionId, turn);
  const verdict = lasting.read("verdicts")?.[key];
  return verdict ? { ...verdict, searched: thisTab.read("searches")?.[key], marked: thisTab.read("marks")?.[key] } : null;
}
