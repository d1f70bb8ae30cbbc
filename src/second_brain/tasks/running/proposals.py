"""From a goal to a plan, and from a plan to a run that awaits approval."""

import os
import uuid
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from second_brain.config import Settings
from second_brain.contracts import ConversationSession
from second_brain.contracts.tasks import ExecutionPlan, PlanReview, TaskIntent
from second_brain.errors import ChatModelError, GoalDeclinedError, InvalidInputError, InvalidPlanError
from second_brain.language.markup import inert
from second_brain.llm.chat_model import NO_MODEL
from second_brain.services.journal import Journal
from second_brain.tasks.plans.drawing import plan_markdown
from second_brain.tasks.plans.effects import effects_of
from second_brain.tasks.plans.plan_file import is_a_goal, read_plan
from second_brain.tasks.plans.verdict import verdict_on
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.drafting import Draft, Drafting
from second_brain.tasks.running.ledger import open_record
from second_brain.tasks.running.record import SCOPE, Entry
from second_brain.tasks.running.workspaces import chosen_workspace

_PLANS_REMEMBERED = 100
_LONGEST_GOAL = 4000


@dataclass
class _Origin:
    """What a plan was made for and from, which its run inherits."""

    intent: TaskIntent
    cited: set[str]
    queried: set[str] = field(default_factory=set)
    plan: ExecutionPlan | None = None


class Proposals:
    def __init__(self, settings: Settings, journal: Journal, access: Access) -> None:
        self._settings = settings
        self._journal = journal
        self._access = access
        self._origins: OrderedDict[str, _Origin] = OrderedDict()

    def plan(self, goal: str | TaskIntent, council: ConversationSession | None) -> ExecutionPlan:
        if self._access.model() is None:
            raise ChatModelError(NO_MODEL)
        origin = _Origin(*self._intent(goal, council))
        return self._kept(origin, self._drafting(origin).plan(origin.intent))

    def review(
        self, goal: str | TaskIntent, draft: Mapping[str, Any] | None, council: ConversationSession | None
    ) -> PlanReview:
        origin = _Origin(*self._intent(goal, council))
        drafting = self._drafting(origin)
        if draft is None and not drafting.has_model:
            return PlanReview(status="awaiting_draft", brief=drafting.brief(origin.intent))
        try:
            drafted = drafting.plan(origin.intent) if draft is None else draft
            plan, previews = drafting.checked(origin.intent, drafted, host=False, repair=draft is not None)
        except GoalDeclinedError as no:
            return PlanReview(status="declined", reason=no.reason, missing=no.missing, display_markdown=inert(str(no)))
        except InvalidPlanError as error:
            if draft is None:
                raise
            return PlanReview(status="invalid", problems=error.problems)
        effects, not_checked = (
            effects_of(plan),
            verdict_on(plan, {}, has_goal=is_a_goal(origin.intent.goal)).not_checked,
        )
        return PlanReview(
            status="valid",
            plan=self._kept(origin, plan),
            effects=effects,
            previews=previews,
            not_checked=not_checked,
            display_markdown=plan_markdown(plan, effects, previews, not_checked),
        )

    def propose(
        self,
        draft: Draft | str | os.PathLike[str],
        goal: str | TaskIntent | None,
        workspace: str | os.PathLike[str] | None,
        *,
        host: bool,
    ) -> str:
        """Gives the id of the new run. A draft with a `task_id` and no steps stands for the plan that was made here."""
        title = "A plan"
        if isinstance(draft, str | os.PathLike):
            title, draft = Path(draft).name, read_plan(Path(draft).expanduser())
        task_id = draft.task_id if isinstance(draft, ExecutionPlan) else str(draft.get("task_id"))
        origin = self._origins.get(task_id) or _Origin(TaskIntent(goal=""), set())
        if (
            isinstance(draft, Mapping)
            and "task_id" in draft
            and not draft.get("steps")
            and draft.keys() <= {"task_id", "steps"}
        ):
            if origin.plan is None:
                raise InvalidPlanError(["steps: no plan with this task_id is remembered; send the whole plan"])
            draft = origin.plan
        intent = origin.intent
        if isinstance(goal, TaskIntent) or (goal and goal.strip() != intent.goal):
            intent = _as_intent(goal)
        tried, run_id = self._drafting(origin).checked(intent, draft, host=host, repair=False), str(uuid.uuid4())
        folder = chosen_workspace(workspace, run_id, self._settings.home, self._access.protected_folders())
        data = {
            **tried.as_recorded(),
            "intent": intent.model_dump(mode="json"),
            "workspace": str(folder),
            "scope": SCOPE.dump_python(self._access.for_models(self._access.scope), mode="json"),
            "cited": sorted(origin.cited),
            "queried": sorted(origin.queried),
        }
        title = intent.goal or title.encode(errors="replace").decode()
        open_record(self._journal, run_id, title, Entry(kind="proposed", data=data))
        return run_id

    def _kept(self, origin: _Origin, plan: ExecutionPlan) -> ExecutionPlan:
        origin.plan, self._origins[plan.task_id] = plan, origin
        if len(self._origins) > _PLANS_REMEMBERED:
            self._origins.popitem(last=False)
        return plan

    def _drafting(self, origin: _Origin) -> Drafting:
        access, scope = self._access, self._access.for_models(self._access.scope)
        return Drafting(
            self._settings, self._journal, access, scope, access.model(), origin.cited.update, origin.queried.update
        )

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
            "reasons": answer.reasons,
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
