"""A run in the terminal: the plan and the question, its progress, and its outcome."""

import sys
from collections.abc import Callable
from typing import Literal

from second_brain.brain import Brain
from second_brain.cli.graph import RunProgress, show_graph
from second_brain.cli.output import show, show_markdown, warn
from second_brain.cli.prompting import read_reply
from second_brain.contracts import RunReport

_DECISIONS: tuple[Literal["retry", "succeeded", "failed"], ...] = ("retry", "succeeded", "failed")


class Running:
    """`again` is the command that resumes the run, if it is kept. When `silent`, nothing is shown or read."""

    def __init__(self, brain: Brain, again: str | None, *, yes: bool, silent: bool) -> None:
        self._brain = brain
        self._again = again
        self._yes = yes
        self._silent = silent
        # A piped "y" was written before the plan could be seen.
        self._can_ask = not silent and sys.stdin.isatty()

    def see_through(self, report: RunReport, *, reopen: bool) -> RunReport:
        """Go on until the run ends, or needs something that nobody here can give. `reopen` undoes an earlier cancel."""
        if stalled := reopen and report.status == "cancelled":
            report = self._run(report, self._brain.resume_run)
        while report.status not in ("succeeded", "failed", "cancelled"):
            cut_off = [name for name, step in report.steps.items() if step.status == "unknown"]
            if report.status == "awaiting_approval":
                following = self._approve(report)
            elif not stalled:
                report, stalled = self._run(report, self._brain.run), True
                continue
            elif cut_off:
                following = self._settle(report, cut_off[0])
            else:
                break
            if following is None:
                return report
            report, stalled = following, False
        if not self._silent:
            show_graph(report.plan, report.steps)
            show_markdown(report.display_markdown, code=True)
        if report.status == "awaiting_replan":
            warn("It waits for a replan from its MCP host. Or set a chat model, and resume it.")
        elif report.interrupted and self._again:
            warn(f"Go on with: {self._again}")
        return report

    def _run(self, report: RunReport, go_on: Callable[..., RunReport]) -> RunReport:
        if self._silent:
            return go_on(report.run_id)
        with RunProgress() as progress:
            progress(report)
            return go_on(report.run_id, on_update=progress)

    def _approve(self, report: RunReport) -> RunReport | None:
        if not self._silent:
            show_markdown(report.display_markdown, code=True)
            show_graph(report.plan, report.steps)
        if self._yes and not report.widened:
            return self._brain.approve_run(report.run_id, report.fingerprint)
        question = "It goes beyond what you agreed to. Go on?" if report.widened else "Run this plan?"
        if (reply := self._ask(f"{question} [y/N]", report)) is None:
            if report.widened:
                self._leave("The plan now goes beyond what was agreed, which --yes does not cover.")
            else:
                self._leave("Nothing was run: agree in a terminal, or pass --yes.")
            return None
        if reply in ("y", "yes"):
            return self._brain.approve_run(report.run_id, report.fingerprint)
        return self._brain.cancel_run(report.run_id)

    def _settle(self, report: RunReport, step_id: str) -> RunReport | None:
        inputs = next((step.inputs for step in report.plan.steps if step.step_id == step_id), {})
        call = f" to {inputs['server']}/{inputs['tool']}" if "server" in inputs else ""
        item = next(
            (f" for {each.label}" for each in report.steps[step_id].items or () if each.status == "unknown"), ""
        )
        doubt = f"The call{call} in step {step_id}{item} was cut off, and may or may not have taken effect."
        question = f"{doubt}\nType retry to call it again, or succeeded or failed if you know how it ended."
        while reply := self._ask(question):
            if reply in _DECISIONS:
                return self._brain.settle_step(report.run_id, step_id, reply)
        self._leave(doubt)
        return None

    def _ask(self, question: str, about: RunReport | None = None) -> str | None:
        if not self._can_ask:
            return None
        show((question, "bold"))
        if about and not sys.stdout.isatty():
            warn(about.display_markdown)
        reply = read_reply(question)
        return reply and reply.lower()

    def _leave(self, reason: str) -> None:
        warn(f"{reason} Go on in a terminal with: {self._again}" if self._again else reason)
