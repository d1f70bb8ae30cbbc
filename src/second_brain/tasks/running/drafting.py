"""Plans, subplans and replans, from the chat model or from a host's draft, within one view of the notes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from second_brain.config import Settings
from second_brain.contracts import Source
from second_brain.contracts.tasks import ExecutionPlan, RunReport, TaskIntent
from second_brain.index.scope import Scope
from second_brain.llm.chat_model import ChatModel
from second_brain.services.journal import Journal
from second_brain.tasks.planning.agent import PlannerAgent
from second_brain.tasks.planning.briefs import plan_brief, replan_brief
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.references import resolve
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.experience import Experience
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import Run
from second_brain.tasks.running.report import report_of

Draft = Mapping[str, Any] | ExecutionPlan
Cite = Callable[[Iterable[str]], None]


class Drafting:
    """`cite` is told the path of every note that the planner is shown."""

    def __init__(
        self, settings: Settings, journal: Journal, access: Access, scope: Scope, model: ChatModel | None, cite: Cite
    ) -> None:
        self.has_model = model is not None
        self._settings = settings
        experience = Experience(journal, lambda run: access.may_show(run, scope))

        def notes(goal: str) -> list[Source]:
            found = access.search(scope, goal)
            cite(source.path for source in found if source.path)
            return found

        def past_runs(goal: str) -> list[RunReport]:
            runs = experience.similar_runs(goal)
            cite(path for run in runs for path in run.cited)
            return [report_of(run, at_work=False) for run in runs]

        self._surroundings = Surroundings(
            notes=notes,
            past_runs=past_runs,
            step_seconds=experience.step_seconds,
            cost_of=lambda tokens_in, tokens_out: model.cost_of(tokens_in, tokens_out) if model else None,
            mcp_servers=tuple(settings.mcp_servers),
            has_model=self.has_model,
            sandbox=settings.sandbox,
        )

    def brief(self, intent: TaskIntent) -> str:
        return plan_brief(intent, self._surroundings)

    def plan(self, intent: TaskIntent, draft: Draft | None = None) -> ExecutionPlan:
        if draft is None:
            return self._agent().plan(intent)
        return checked_plan(draft, intent.constraints, surroundings=self._surroundings)

    def replan_brief(self, run: Run, failed: Node) -> str:
        return replan_brief(failed.step, failed.report.error or "", run.memory(), run.intent, self._surroundings)

    def replan(self, run: Run, failed: Node, draft: Draft | None = None) -> ExecutionPlan:
        if draft is None:
            return self._agent().replan(failed.step, failed.report.error or "", run.memory(), run.intent)
        return checked_plan(
            draft, run.intent.constraints, surroundings=self._surroundings, memory=run.memory(), failed_step=failed.step
        )

    def _agent(self) -> PlannerAgent:
        return PlannerAgent(surroundings=self._surroundings, settings=self._settings)


def subplan_intent(run: Run, node: Node) -> TaskIntent:
    """Raises ValueError if the step's goal cannot be made out."""
    goal = resolve(node.step.inputs, node.values(run.outputs(node.owner)))["goal"]
    context = {"part_of": run.intent.goal} if run.intent.goal else {}
    return TaskIntent._checked(goal=goal, context=context, constraints=run.intent.constraints)
