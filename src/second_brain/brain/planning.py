"""The part of Brain that plans and runs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Literal

from second_brain.brain.history import History
from second_brain.contracts import ConversationSession
from second_brain.contracts.tasks import ExecutionPlan, PlanReview, RunReport, TaskIntent
from second_brain.deps import PathName
from second_brain.errors import InvalidInputError


class Planning(History, ABC):
    """A run is named by its id, or a start of it that no other has."""

    @abstractmethod
    def council_session(self, session_id: str) -> ConversationSession: ...

    def plan(self, goal: str | TaskIntent, *, from_council: str | None = None) -> ExecutionPlan:
        """A checked plan from the chat model. With `from_council`, the goal may be empty.

        A goal that the model declines raises `GoalDeclinedError`.
        """
        return self._runs.proposals.plan(goal, self._council_named(from_council))

    def review_plan(
        self, goal: str | TaskIntent, draft: Mapping[str, Any] | None = None, *, from_council: str | None = None
    ) -> PlanReview:
        """Check a draft. Without one, the chat model plans, or if there is none the brief is given."""
        return self._runs.proposals.review(goal, draft, self._council_named(from_council))

    def propose_run(
        self,
        plan: ExecutionPlan | Mapping[str, Any] | PathName,
        *,
        goal: str | TaskIntent | None = None,
        workspace: PathName | None = None,
        host: bool = True,
    ) -> RunReport:
        """Check a plan or a plan file, and record a run that awaits approval. Nothing is run.

        Pass `host=False` if it will not be run with `host`: a subplan then needs a chat model.
        """
        if not isinstance(plan, ExecutionPlan | Mapping | str | os.PathLike):
            raise InvalidInputError(f"A plan is an object with steps, or a file's path, not {type(plan).__name__}.")
        return self._runs.status(self._runs.proposals.propose(plan, goal, workspace, host=host))

    def approve_run(self, run_id: str, fingerprint: str) -> RunReport:
        """Record that the person has seen the report with this fingerprint, and agreed. `run` then starts it."""
        return self._runs.approve(self._whole_id(run_id), fingerprint)

    def run(
        self,
        run_id: str,
        *,
        wait: bool = True,
        host: bool = False,
        on_update: Callable[[RunReport], None] | None = None,
    ) -> RunReport:
        """Start or resume an approved run, until it ends or needs an approval, a draft or a decision.

        Without `wait` it goes on in the background until `close`. With `host` and no chat model, a failed step or a
        subplan leaves it `awaiting_replan`, with a brief. `on_update` is called on the caller's thread.
        """
        return self._runs.run(self._whole_id(run_id), wait=wait, host=host, on_update=on_update)

    def resume_run(
        self,
        run_id: str,
        *,
        wait: bool = True,
        host: bool = False,
        on_update: Callable[[RunReport], None] | None = None,
    ) -> RunReport:
        """Like `run`, and a cancelled run is taken up again too, from where it stood.

        One that was awaiting approval still does. With `host`, any cancelled run has to be approved again.
        """
        run_id = self._whole_id(run_id)
        self._runs.reopen(run_id, host=host)
        return self._runs.run(run_id, wait=wait, host=host, on_update=on_update)

    def run_status(self, run_id: str) -> RunReport:
        return self._runs.status(self._whole_id(run_id))

    def cancel_run(self, run_id: str) -> RunReport:
        """End a run and stop its steps, whichever process has them. A run that has ended stays as it is."""
        return self._runs.cancel(self._whole_id(run_id))

    def replan_run(self, run_id: str, draft: Mapping[str, Any]) -> RunReport:
        """Give a run the replan or subplan that its brief asks for. `run` then goes on, once any widening is agreed."""
        return self._runs.replan(self._whole_id(run_id), draft)

    def settle_step(self, run_id: str, step_id: str, decision: Literal["retry", "succeeded", "failed"]) -> RunReport:
        """Record the person's decision on an `unknown` step. `run` then goes on."""
        return self._runs.settle(self._whole_id(run_id), step_id, decision)

    def _whole_id(self, run_id: str) -> str:
        return self.history_entry(run_id, "run").id

    def _council_named(self, session_id: str | None) -> ConversationSession | None:
        return None if session_id is None else self.council_session(session_id)
