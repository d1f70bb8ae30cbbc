"""A plan's `success_criteria`: checks that are run, and prose that is only reported."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator

from second_brain.contracts.base import Contract
from second_brain.contracts.tables import QueryResult
from second_brain.contracts.tasks import CheckResult, ExecutionPlan, PlanEffects
from second_brain.errors import BrainError, describe_problems
from second_brain.tasks.plans.bounds import short_line
from second_brain.tasks.plans.effects import allows_write, path_problem, written_by
from second_brain.tasks.plans.file_rows import Row, difference, rounded, rows_in, total_of
from second_brain.tasks.plans.patterns import check_pattern, is_found
from second_brain.tasks.plans.references import Reference, as_text, look_up, references_among, spelled, whole_reference
from second_brain.tasks.plans.tool_inputs import writes_a_file

Select = Callable[[str], QueryResult]


@dataclass(frozen=True)
class Results:
    """What checks look at. `read_file` gives the text at a path in the workspace, or None."""

    outputs: Mapping[str, Any]
    written: Collection[str]
    read_file: Callable[[str], str | None]
    select: Select
    skipped: Collection[str] = ()
    """The ids of steps that a `when` left out."""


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


def _without_references(sql: str) -> str:
    if references_among({"sql": sql}):
        raise ValueError("must be literal: a check that reads a step's own output would agree with it, right or wrong")
    return sql


_Words = Annotated[str, Field(min_length=1), AfterValidator(_literal)]


class _Check(Contract):
    model_config = ConfigDict(extra="forbid")

    type: str


class FileExists(_Check):
    """A `*` in the path stands for all the matching files that the run wrote."""

    path: Annotated[str, Field(min_length=1), AfterValidator(_inside_the_workspace)]

    def __str__(self) -> str:
        return f"{self.path} exists"

    def covers(self, path: str) -> bool:
        return allows_write(PlanEffects(writes=[posixpath.normpath(self.path)]), path)

    def bears_on(self, written: str) -> bool:
        """`written` is a step's path or its pattern."""
        return self.covers(written) or allows_write(PlanEffects(writes=[written]), self.path)

    def is_moot(self, plan: ExecutionPlan, skipped: Collection[str]) -> bool:
        """Whether all that it looks at was skipped."""
        writers = [step for step in plan.steps if writes_a_file(step) and self.bears_on(written_by(step))]
        return bool(writers) and all(step.step_id in skipped for step in writers)

    def failure(self, results: Results) -> str | None:
        files = self._files(results)
        return self._failure_in(files, results) if files else "there is no such file"

    def _files(self, results: Results) -> dict[str, str]:
        paths = filter(self.covers, results.written) if "*" in self.path else [self.path]
        return {path: content for path in paths if (content := results.read_file(path)) is not None}

    def _failure_in(self, files: Mapping[str, str], results: Results) -> str | None:
        return None


class FileContains(FileExists):
    text: _Words

    def __str__(self) -> str:
        return f"{self.path} contains {self.text!r}"

    def _failure_in(self, files: Mapping[str, str], results: Results) -> str | None:
        return next((f"{path} does not contain it" for path, text in files.items() if self.text not in text), None)


class FileLacks(FileExists):
    text: _Words

    def __str__(self) -> str:
        return f"{self.path} does not contain {self.text!r}"

    def _failure_in(self, files: Mapping[str, str], results: Results) -> str | None:
        unwanted = self.text.casefold()
        return next((f"{path} contains it" for path, text in files.items() if unwanted in text.casefold()), None)


class Comparison(FileExists):
    """Holds files against a query of the check's own."""

    sql: Annotated[str, Field(min_length=1), AfterValidator(_without_references)] | None = None

    def wanted(self, select: Select) -> Any:
        """Raises ValueError or a BrainError if the query cannot serve."""
        assert self.sql is not None
        if (result := select(self.sql)).truncated:
            raise ValueError(f"the query is cut at {len(result.rows):,} rows; compare a count or a total")
        return result

    def wants_no_rows(self, wanted: Any) -> bool:
        """In the whole of its files, given what `wanted` gave."""
        return False

    def is_moot(self, plan: ExecutionPlan, skipped: Collection[str]) -> bool:
        """A query of its own still shows whether the write was rightly skipped."""
        return self.sql is None and super().is_moot(plan, skipped)

    def failure(self, results: Results) -> str | None:
        # A write that was skipped, or had no items, rightly leaves no file.
        if "*" in self.path or results.skipped:
            return self._failure_in(self._files(results), results)
        return super().failure(results)


class _Section(Contract):
    heading: str | None = None

    def _rows(self, files: Mapping[str, str]) -> list[Row]:
        return [row for path, content in files.items() for row in rows_in(path, content, self.heading)]

    def _within(self, path: str) -> str:
        return f"{path}, under {self.heading!r}," if self.heading else path


class FileRows(Comparison, _Section):
    sql: Annotated[str, Field(min_length=1), AfterValidator(_without_references)]

    def __str__(self) -> str:
        return f"{self._within(self.path)} has the same rows as: {self.sql}"

    def _failure_in(self, files: Mapping[str, str], results: Results) -> str | None:
        return difference(self._rows(files), self.wanted(results.select))

    def wants_no_rows(self, wanted: Any) -> bool:
        return not wanted.rows and not self.heading


class _Figure(Comparison):
    value: float | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.sql is None) == (self.value is None):
            raise ValueError("give either sql or value")
        return self

    def wanted(self, select: Select) -> Any:
        if self.sql is None:
            return self.value
        cells = [cell for row in super().wanted(select).rows for cell in row.values()]
        if len(cells) != 1 or isinstance(cells[0], str):
            raise ValueError("the query must give one number: one row of one column, not formatted as text")
        return cells[0] or 0

    def _target(self) -> str:
        return f"the result of: {self.sql}" if self.value is None else rounded(self.value)

    def _failure_in(self, files: Mapping[str, str], results: Results) -> str | None:
        found, wanted = rounded(self._figure(files)), rounded(self.wanted(results.select))
        return None if found == wanted else f"it is {found}, not {wanted}"

    def _figure(self, files: Mapping[str, str]) -> float:
        raise NotImplementedError


class FileTotal(_Figure, _Section):
    column: str = Field(min_length=1)

    def __str__(self) -> str:
        return f"the total of {self.column!r} in {self._within(self.path)} is {self._target()}"

    def _figure(self, files: Mapping[str, str]) -> float:
        return total_of(self._rows(files), self.column)


class RowCount(_Figure, _Section):
    def __str__(self) -> str:
        return f"the number of rows in {self._within(self.path)} is {self._target()}"

    def _figure(self, files: Mapping[str, str]) -> float:
        return len(self._rows(files))

    def wants_no_rows(self, wanted: Any) -> bool:
        return not wanted and not self.heading


class FileCount(_Figure):
    def __str__(self) -> str:
        return f"the number of files written as {self.path} is {self._target()}"

    def _figure(self, files: Mapping[str, str]) -> float:
        return len(files)


class OutputCheck(_Check):
    output: Annotated[str, AfterValidator(lambda output: spelled(_reference_to(output))[2:-1])]

    @property
    def reference(self) -> Reference:
        return _reference_to(self.output)

    def is_moot(self, plan: ExecutionPlan, skipped: Collection[str]) -> bool:
        return self.reference[0] in skipped

    def failure(self, results: Results) -> str | None:
        value = look_up(self.reference, results.outputs)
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


Check = FileExists | OutputCheck
_CHECKS: dict[str, type[Check]] = {
    "file_exists": FileExists,
    "file_contains": FileContains,
    "file_lacks": FileLacks,
    "file_rows": FileRows,
    "file_total": FileTotal,
    "row_count": RowCount,
    "file_count": FileCount,
    "output_equals": OutputEquals,
    "output_matches": OutputMatches,
}


def parse_check(check: object) -> Check:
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


def checks_of(plan: ExecutionPlan) -> list[Check]:
    return [parse_check(check) for check in plan.success_criteria.get("checks", [])]


def prose_of(plan: ExecutionPlan) -> list[str]:
    return [
        as_text(criterion) if isinstance(criteria, list) else f"{key}: {as_text(criterion)}"
        for key, criteria in plan.success_criteria.items()
        if key != "checks"
        for criterion in (criteria if isinstance(criteria, list) else [criteria])
    ]


def run_checks(plan: ExecutionPlan, results: Results) -> list[CheckResult]:
    """One for each check, in order, and then the prose."""
    outcomes = []
    for check in checks_of(plan):
        if check.is_moot(plan, results.skipped):
            outcomes.append(CheckResult(criterion=str(check), outcome="unchecked", detail="its step was skipped"))
            continue
        try:
            failure = check.failure(results)
        except (BrainError, ValueError) as error:
            failure = str(error)
        detail = short_line(failure or "")
        outcomes.append(CheckResult(criterion=str(check), outcome="failed" if failure else "passed", detail=detail))
    return outcomes + [CheckResult(criterion=prose, outcome="unchecked") for prose in prose_of(plan)]
