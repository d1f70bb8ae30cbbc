"""Has a chat model draft a plan, and mend it until it is valid."""

import logging
from dataclasses import replace

from second_brain.config import Settings
from second_brain.contracts.tasks import ExecutionPlan, Step, TaskIntent
from second_brain.errors import ChatModelError, GoalDeclinedError, InvalidInputError, InvalidPlanError
from second_brain.llm.chat_model import NO_MODEL, chat_model_for
from second_brain.llm.prompt import Prompt
from second_brain.tasks.planning.briefs import plan_prompt, replan_prompt
from second_brain.tasks.planning.drafts import Draft
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.planning.trials import Trial
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.memory import WorkingMemory

logger = logging.getLogger(__name__)


class PlannerAgent:
    """Turns a goal into a validated plan. It runs nothing.

    Args:
        api_key: in place of the configured one.
        model: in place of the configured one.
        max_retries: the most requests for one plan, whether the last failed or its draft needed repair.

    Raises:
        ChatModelError: the model's settings are incomplete or wrong.
    """

    def __init__(
        self,
        api_key: str | None = None,
        model: str | None = None,
        max_retries: int = 3,
        *,
        surroundings: Surroundings | None = None,
        settings: Settings | None = None,
    ) -> None:
        settings = settings or Settings.load()
        self.max_retries = max_retries
        self._most_replans = settings.most_replans
        self._model = chat_model_for(settings, model, api_key=api_key, attempts=max_retries)
        self._surroundings = surroundings or Surroundings(mcp_servers=[*settings.mcp_servers], sandbox=settings.sandbox)
        if self._model:
            self._surroundings = replace(self._surroundings, has_model=True, cost_of=self._model.cost_of)

    def plan(self, intent: TaskIntent) -> ExecutionPlan:
        """
        Raises:
            InvalidPlanError: a ValueError. The last draft was still invalid, and the message names the steps.
            GoalDeclinedError: a ValueError. The goal needs something that the tools or the notes lack.
            ChatModelError: a RuntimeError. No model is set, or `max_retries` attempts gave no readable reply.
        """
        logger.info("Planning task %s.", intent.task_id)
        return self._drafted(plan_prompt(intent, self._surroundings), intent)

    def replan(
        self, failed_step: Step | None, error: str | BaseException, memory: WorkingMemory, original_intent: TaskIntent
    ) -> ExecutionPlan:
        """The whole plan after a failure, with the finished steps as they were. The failure is added to `memory`.

        With no `failed_step` it was a check that failed.

        Raises:
            InvalidInputError: this memory has had the `most_replans` that the settings allow.
            InvalidPlanError: as for `plan`, or every draft repeated the failed step.
            GoalDeclinedError, ChatModelError: as for `plan`.
        """
        if failed_step:
            memory.record_failure(failed_step, error)
        culprit = failed_step.step_id if failed_step else "A check"
        if memory.replans >= self._most_replans:
            raise InvalidInputError(f"{culprit} failed, and most_replans ({self._most_replans}) is used up.")
        logger.info("Replanning task %s, as %s failed.", original_intent.task_id, culprit)
        prompt = replan_prompt(failed_step, error, memory, original_intent, self._surroundings)
        plan = self._drafted(prompt, original_intent, memory, failed_step)
        memory.replans += 1
        return plan

    def _drafted(
        self, prompt: Prompt, intent: TaskIntent, memory: WorkingMemory | None = None, failed_step: Step | None = None
    ) -> ExecutionPlan:
        if self._model is None:
            raise ChatModelError(NO_MODEL)
        accepted: list[ExecutionPlan | GoalDeclinedError] = []

        def check(draft: Draft) -> None:
            fields, malformed = draft.unpacked()
            try:
                plan = checked_plan(
                    fields, intent.constraints, surroundings=self._surroundings, memory=memory, failed_step=failed_step
                )
                Trial(plan, self._surroundings, memory.outputs if memory else {}).refuse(misgivings=True)
            except GoalDeclinedError as declined:
                return accepted.append(declined)
            except InvalidPlanError as invalid:
                logger.info("The draft is rejected, with %d problems.", len(invalid.problems))
                # The error's own message stops at a few problems, and the model needs them all.
                every_problem = "".join(f"\n- {problem}" for problem in [*malformed, *invalid.problems])
                raise ValueError(every_problem) from None if malformed else invalid
            if malformed:
                raise ValueError("; ".join(malformed))
            return accepted.append(plan)

        try:
            self._model.complete(prompt, Draft, check=check)
        except ChatModelError as error:
            if error.__cause__ and isinstance(invalid := error.__cause__.__cause__, InvalidPlanError):
                raise invalid from None
            raise
        [plan] = accepted
        if isinstance(plan, GoalDeclinedError):
            raise plan
        plan.task_id = intent.task_id
        steps = ", ".join(f"{step.step_id} ({step.tool})" for step in plan.steps)
        logger.info("Accepted a plan of about %g s and $%g: %s.", plan.estimated_duration, plan.estimated_cost, steps)
        return plan
