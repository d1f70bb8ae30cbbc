"""A plan's `success_criteria`: checks that are run, and prose that is only reported."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from second_brain.contracts.base import Contract
from second_brain.contracts.tasks import CheckResult, ExecutionPlan
from second_brain.errors import describe_problems
from second_brain.tasks.plans.bounds import short_line
from second_brain.tasks.plans.effects import path_problem
from second_brain.tasks.plans.patterns import check_pattern, is_found
from second_brain.tasks.plans.references import Reference, as_text, look_up, spelled, whole_reference

ReadFile = Callable[[str], str | None]


def _inside_the_workspace(path: str) -> str:
    if problem := "must be literal" if "${" in path else path_problem(path):
        raise ValueError(problem)
    return path


def _reference_to(output: str) -> Reference:
    if reference := whole_reference(output) or whole_reference("${" + output + "}"):
        return reference
    raise ValueError('must name an output, such as "step_1.result"')


def _literal(value: Any) -> Any:
    if whole_reference(value):
        raise ValueError("must be literal, as references in it are not resolved")
    return value


class _Check(Contract):
    model_config = ConfigDict(extra="forbid")

    type: Literal["file_exists", "file_contains", "output_equals", "output_matches"]


class FileExists(_Check):
    path: Annotated[str, Field(min_length=1), AfterValidator(_inside_the_workspace)]

    def __str__(self) -> str:
        return f"{self.path} exists"

    def failure(self, outputs: Mapping[str, Any], read_file: ReadFile) -> str | None:
        content = read_file(self.path)
        return "there is no such file" if content is None else self._failure_in(content)

    def _failure_in(self, content: str) -> str | None:
        return None


class FileContains(FileExists):
    text: Annotated[str, Field(min_length=1), AfterValidator(_literal)]

    def __str__(self) -> str:
        return f"{self.path} contains {self.text!r}"

    def _failure_in(self, content: str) -> str | None:
        return None if self.text in content else "the file does not contain it"


class OutputCheck(_Check):
    output: Annotated[str, AfterValidator(lambda output: spelled(_reference_to(output))[2:-1])]

    @property
    def reference(self) -> Reference:
        return _reference_to(self.output)

    def failure(self, outputs: Mapping[str, Any], read_file: ReadFile) -> str | None:
        value = look_up(self.reference, outputs)
        return None if self._holds_for(value) else f"it is {value!r}"

    def _holds_for(self, value: Any) -> bool:
        raise NotImplementedError


class OutputEquals(OutputCheck):
    value: Annotated[Any, AfterValidator(_literal)]

    def __str__(self) -> str:
        return f"{self.output} equals {self.value!r}"

    def _holds_for(self, value: Any) -> bool:
        return bool(value == self.value) and isinstance(value, bool) == isinstance(self.value, bool)


class OutputMatches(OutputCheck):
    pattern: Annotated[str, Field(min_length=1), AfterValidator(check_pattern)]

    def __str__(self) -> str:
        return f"{self.output} matches {self.pattern!r}"

    def _holds_for(self, value: Any) -> bool:
        return is_found(self.pattern, as_text(value))


_CHECKS: dict[str, type[FileExists | OutputCheck]] = {
    "file_exists": FileExists,
    "file_contains": FileContains,
    "output_equals": OutputEquals,
    "output_matches": OutputMatches,
}


def parse_check(check: object) -> FileExists | OutputCheck:
    """Raises ValueError, saying what is wrong with it."""
    kind = _CHECKS.get(str(check.get("type"))) if isinstance(check, Mapping) else None
    if kind is None:
        raise ValueError(
            f"a check is an object whose type is one of {', '.join(_CHECKS)}; prose goes under another key"
        )
    try:
        return kind.model_validate(check)
    except ValidationError as error:
        raise ValueError(describe_problems(error.errors())) from None


def checks_of(plan: ExecutionPlan) -> list[FileExists | OutputCheck]:
    return [parse_check(check) for check in plan.success_criteria.get("checks", [])]


def prose_of(plan: ExecutionPlan) -> list[str]:
    return [
        as_text(criterion) if isinstance(criteria, list) else f"{key}: {as_text(criterion)}"
        for key, criteria in plan.success_criteria.items()
        if key != "checks"
        for criterion in (criteria if isinstance(criteria, list) else [criteria])
    ]


def run_checks(plan: ExecutionPlan, outputs: Mapping[str, Any], read_file: ReadFile) -> list[CheckResult]:
    """`read_file` gives the text at a path in the workspace, or None."""
    results = []
    for check in checks_of(plan):
        try:
            failure = check.failure(outputs, read_file)
        except ValueError as error:
            failure = str(error)
        detail = short_line(failure or "")
        results.append(CheckResult(criterion=str(check), outcome="failed" if failure else "passed", detail=detail))
    return results + [CheckResult(criterion=prose, outcome="unchecked") for prose in prose_of(plan)]
