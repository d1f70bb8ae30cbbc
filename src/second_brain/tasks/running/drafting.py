"""Plans, subplans and replans, from the chat model or from a host's draft, within one view of the notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from second_brain.config import Settings
from second_brain.contracts import Source
from second_brain.contracts.base import Contract
from second_brain.contracts.tasks import ExecutionPlan, RunReport, Step, StepPreview, TaskIntent
from second_brain.index.scope import Scope
from second_brain.llm.chat_model import ChatModel
from second_brain.services.journal import Journal
from second_brain.tasks.planning.agent import PlannerAgent
from second_brain.tasks.planning.briefs import plan_brief, replan_brief
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.planning.trials import Trial
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.references import resolve
from second_brain.tasks.plans.tool_inputs import QueryInputs, ReadNoteInputs, ResearchInputs
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.experience import Experience
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import Run
from second_brain.tasks.running.report import report_of
from second_brain.tasks.tools.reading import note_output, query_output, research_output

Draft = Mapping[str, Any] | ExecutionPlan
Cite = Callable[[Iterable[str]], None]


class Tried(NamedTuple):
    plan: ExecutionPlan
    previews: dict[str, StepPreview]

    def as_recorded(self) -> dict[str, Any]:
        previews = {step_id: preview.model_dump() for step_id, preview in self.previews.items()}
        return {"plan": self.plan.model_dump(mode="json"), "previews": previews}


class Drafting:
    """`cite` is told the path of every note that the planner is shown, and `cite_queried` of those behind rows."""

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        access: Access,
        scope: Scope,
        model: ChatModel | None,
        cite: Cite,
        cite_queried: Cite,
    ) -> None:
        self.has_model = model is not None
        self._settings = settings
        experience = Experience(journal, lambda run: access.may_show(run, scope))

        def cited(sources: list[Source]) -> list[Source]:
            cite(source.path for source in sources if source.path)
            return sources

        def tables(goal: str, notes: Sequence[Source]) -> Sequence[Mapping[str, Any]]:
            described, sampled = access.tables(scope, goal, {source.path for source in notes})
            cite_queried(sampled)
            return described

        def read(inputs: Contract) -> dict[str, Any]:
            if isinstance(inputs, QueryInputs):
                result = access.query(scope, inputs.sql)
                cite_queried(access.notes_behind(scope, inputs.sql))
                return query_output(result)
            if isinstance(inputs, ReadNoteInputs):
                note = access.read_note(scope, inputs.path, inputs.heading)
                cite([note.path])
                return note_output(note)
            assert isinstance(inputs, ResearchInputs)
            reply = access.research(scope, inputs.query)
            cited(reply.sources)
            return research_output(reply)

        def past_runs(goal: str) -> list[RunReport]:
            runs = experience.similar_runs(goal)
            cite(path for run in runs for path in run.cited)
            cite_queried(path for run in runs for path in run.queried)
            return [report_of(run, at_work=False) for run in runs]

        self._surroundings = Surroundings(
            notes=lambda goal: cited(access.search(scope, goal)),
            tables=tables,
            read=read,
            past_runs=past_runs,
            step_seconds=experience.step_seconds,
            cost_of=lambda tokens_in, tokens_out: model.cost_of(tokens_in, tokens_out) if model else None,
            mcp_servers=tuple(settings.mcp_servers),
            has_model=self.has_model,
            sandbox=settings.sandbox,
        )

    def brief(self, intent: TaskIntent) -> str:
        return plan_brief(intent, self._surroundings)

    def plan(self, intent: TaskIntent) -> ExecutionPlan:
        return self._agent().plan(intent)

    def checked(self, intent: TaskIntent, draft: Draft, *, host: bool, repair: bool) -> Tried:
        """With `repair`, whoever drafted it is there to mend it, so an empty or cut result is refused too."""
        plan = checked_plan(draft, intent.constraints, surroundings=replace(self._surroundings, has_host=host))
        return self._tried(plan, {}, repair=repair)

    def replan_brief(self, run: Run) -> str:
        return replan_brief(*_failure_of(run), run.memory(), run.intent, self._surroundings)

    def replan(self, run: Run, draft: Draft | None = None) -> Tried:
        (step, error), memory = _failure_of(run), run.memory()
        if draft is None:
            plan = self._agent().replan(step, error, memory, run.intent)
        else:
            hosted = replace(self._surroundings, has_host=True)
            plan = checked_plan(draft, run.intent.constraints, surroundings=hosted, memory=memory, failed_step=step)
        return self._tried(plan, memory.outputs, repair=draft is not None)

    def _tried(self, plan: ExecutionPlan, finished: Mapping[str, Any], *, repair: bool) -> Tried:
        trial = Trial(plan, self._surroundings, finished)
        trial.refuse(misgivings=repair)
        return Tried(plan, trial.previews)

    def _agent(self) -> PlannerAgent:
        return PlannerAgent(surroundings=self._surroundings, settings=self._settings)


def _failure_of(run: Run) -> tuple[Step | None, str]:
    """With no step, it was the checks that failed."""
    failed = run.first_failure()
    return (failed.step, failed.report.error or "") if failed else (None, "; ".join(run.memory().failed_checks))


def subplan_intent(run: Run, node: Node) -> TaskIntent:
    """Raises ValueError if the step's goal cannot be made out."""
    goal = resolve(node.step.inputs, node.values(run.outputs(node.owner)))["goal"]
    context = {"part_of": run.intent.goal} if run.intent.goal else {}
    return TaskIntent._checked(goal=goal, context=context, constraints=run.intent.constraints)
