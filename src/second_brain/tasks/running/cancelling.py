"""Closing a cancelled run's steps, and opening the run again."""

from functools import partial

from second_brain.tasks.running.attempts import cut_off
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import CANCELLED, REOPENED, Entry, Run, step_entry


def wind_up(ledger: Ledger) -> None:
    """Close the open steps of a cancelled run."""
    for node in ledger.refresh().having("pending", "running"):
        ledger.decide(partial(_closing, node))


def reopening(run: Run, *, host: bool) -> Entry | None:
    """A cancelled run goes back to where it stood. An agent cannot undo a cancel, so for a host the person is asked."""
    if run.status != "cancelled":
        return None
    stood = next((entry for entry in reversed(run.entries) if entry.status not in (None, "cancelled")), None)
    if host or stood is None:
        return Entry(kind=REOPENED, status="awaiting_approval")
    asked = {name: stood.data[name] for name in ("brief", "error") if "brief" in stood.data and name in stood.data}
    if not asked:
        return Entry(kind=REOPENED, status=stood.status)
    return Entry(kind=REOPENED, status=stood.status, step_id=stood.step_id, detail=stood.detail, data=asked)


def _closing(node: Node, run: Run) -> Entry | None:
    if run.status != "cancelled" or node.report.status not in ("pending", "running"):
        return None
    outcome = cut_off(node.step)
    unknown = node.report.status == "running" and not node.has_parts and outcome["status"] == "unknown"
    return step_entry(node.name, **outcome) if unknown else step_entry(node.name, "skipped", CANCELLED)
