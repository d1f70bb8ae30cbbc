"""From a goal to a plan, and from a plan to a run that awaits approval."""

import os
import uuid
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from second_brain.config import Settings
from second_brain.contracts import ConversationSession
from second_brain.contracts.tasks import ExecutionPlan, PlanReview, TaskIntent
from second_brain.errors import ChatModelError, InvalidInputError, InvalidPlanError
from second_brain.llm.chat_model import NO_MODEL
from second_brain.services.journal import Journal
from second_brain.tasks.plans.drawing import plan_markdown
from second_brain.tasks.plans.effects import effects_of
from second_brain.tasks.plans.plan_file import read_plan
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.drafting import Cite, Draft, Drafting
from second_brain.tasks.running.ledger import open_record
from second_brain.tasks.running.record import SCOPE, Entry
from second_brain.tasks.running.workspaces import chosen_workspace

_PLANS_REMEMBERED = 100
_LONGEST_GOAL = 4000


class Proposals:
    def __init__(self, settings: Settings, journal: Journal, access: Access) -> None:
        self._settings = settings
        self._journal = journal
        self._access = access
        # By task id: what a plan was made for and from, which its run inherits.
        self._origins: OrderedDict[str, tuple[TaskIntent, set[str]]] = OrderedDict()

    def plan(self, goal: str | TaskIntent, council: ConversationSession | None) -> ExecutionPlan:
        if self._access.model() is None:
            raise ChatModelError(NO_MODEL)
        return self._plan(*self._intent(goal, council), None)

    def review(
        self, goal: str | TaskIntent, draft: Mapping[str, Any] | None, council: ConversationSession | None
    ) -> PlanReview:
        intent, cited = self._intent(goal, council)
        if draft is None and self._access.model() is None:
            return PlanReview(status="awaiting_draft", brief=self._drafting(cited.update).brief(intent))
        try:
            plan = self._plan(intent, cited, draft)
        except InvalidPlanError as error:
            if draft is None:
                raise
            return PlanReview(status="invalid", problems=error.problems)
        effects = effects_of(plan)
        return PlanReview(status="valid", plan=plan, effects=effects, display_markdown=plan_markdown(plan, effects))

    def propose(
        self,
        draft: Draft | str | os.PathLike[str],
        goal: str | TaskIntent | None,
        workspace: str | os.PathLike[str] | None,
    ) -> str:
        """Gives the id of the new run."""
        title = "A plan"
        if isinstance(draft, str | os.PathLike):
            title, draft = Path(draft).name, read_plan(Path(draft).expanduser())
        task_id = draft.task_id if isinstance(draft, ExecutionPlan) else str(draft.get("task_id"))
        intent, cited = self._origins.get(task_id) or (TaskIntent(goal=""), set())
        if isinstance(goal, TaskIntent) or (goal and goal.strip() != intent.goal):
            intent = _as_intent(goal)
        plan, run_id = self._drafting(cited.update).plan(intent, draft), str(uuid.uuid4())
        folder = chosen_workspace(workspace, run_id, self._settings.home, self._access.protected_folders())
        data = {
            "intent": intent.model_dump(mode="json"),
            "plan": plan.model_dump(mode="json"),
            "workspace": str(folder),
            "scope": SCOPE.dump_python(self._access.for_models(self._access.scope), mode="json"),
            "cited": sorted(cited),
        }
        title = intent.goal or title.encode(errors="replace").decode()
        open_record(self._journal, run_id, title, Entry(kind="proposed", data=data))
        return run_id

    def _plan(self, intent: TaskIntent, cited: set[str], draft: Draft | None) -> ExecutionPlan:
        plan = self._drafting(cited.update).plan(intent, draft)
        self._origins[plan.task_id] = (intent, cited)
        if len(self._origins) > _PLANS_REMEMBERED:
            self._origins.popitem(last=False)
        return plan

    def _drafting(self, cite: Cite) -> Drafting:
        access = self._access
        return Drafting(self._settings, self._journal, access, access.for_models(access.scope), access.model(), cite)

    def _intent(self, goal: str | TaskIntent, council: ConversationSession | None) -> tuple[TaskIntent, set[str]]:
        """With the paths of the notes that it quotes."""
        if council is None:
            return _as_intent(goal), set()
        answer = council.discussion.final_answer if council.discussion else None
        if answer is None or not answer.debated:
            raise InvalidInputError("That council has come to no decision, so there is nothing to plan.")
        self._refuse_private(council.quoted_paths())
        intent = _as_intent(goal or f"Carry out this decision: {answer.recommendation}"[:_LONGEST_GOAL])
        context = intent.context if isinstance(intent.context, dict) else {"context": intent.context}
        decision = {
            "question": council.request,
            "decision": answer.recommendation,
            "next_steps": answer.next_steps,
            "dissent": [exchange.position for exchange in answer.dissent],
        }
        return intent.model_copy(update={"context": context | {"council": decision}}), council.quoted_paths()

    def _refuse_private(self, paths: Iterable[str]) -> None:
        if not all(map(self._access.visibility(self._access.for_models(self._access.scope)), paths)):
            raise InvalidInputError(
                "That council quotes a note that is private or gone, so a remote model cannot plan from it."
            )


def _as_intent(goal: str | TaskIntent) -> TaskIntent:
    intent = goal if isinstance(goal, TaskIntent) else TaskIntent._checked(goal=goal.strip())
    if not intent.goal.strip():
        raise InvalidInputError("The goal is empty. Say what should be done.")
    return intent
