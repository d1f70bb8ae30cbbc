"""What each tool takes and gives."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeGuard

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from second_brain.contracts.base import Contract
from second_brain.contracts.council import FinalAnswer
from second_brain.contracts.tasks import Step, ToolType
from second_brain.tasks.plans.references import as_text

AS_WRITTEN = {"as_written": True}
"""The validation context for inputs whose references are not yet resolved."""


def _referred_to_as_text(value: object, info: ValidationInfo) -> object:
    """A reference may bring a number or a list to where text is wanted."""
    return value if value is None or info.context == AS_WRITTEN else as_text(value)


_Text = Annotated[str, Field(min_length=1), BeforeValidator(_referred_to_as_text)]


class _Inputs(Contract):
    model_config = ConfigDict(extra="forbid")


class ResearchInputs(_Inputs):
    query: _Text


class QueryInputs(_Inputs):
    sql: _Text


class ReadNoteInputs(_Inputs):
    path: _Text
    heading: Annotated[str | None, BeforeValidator(_referred_to_as_text)] = None


class CodeInputs(_Inputs):
    code: str = Field(min_length=1)
    variables: dict[str, Any] = Field(default_factory=dict)


class FileInputs(_Inputs):
    """`pattern` is the glob that a written path must match, when the path holds a reference."""

    path: _Text
    content: Any = None
    action: Literal["read", "write", "append", "list"] | None = None
    pattern: str | None = None

    @model_validator(mode="after")
    def _content_suits_the_action(self) -> Self:
        if self.action is None and "content" in self.model_fields_set and self.content is None:
            raise ValueError("content is null, so there is nothing to write; to read, leave it out")
        self.action = file_action(dict(self))
        if (self.action in ("write", "append")) != (self.content is not None):
            raise ValueError(f"to {self.action} takes {'content' if self.content is None else 'no content'}")
        return self


class WriteInputs(_Inputs):
    instruction: _Text
    material: Any = ""


class CouncilInputs(_Inputs):
    request: _Text


class RememberInputs(_Inputs):
    text: _Text
    title: _Text | None = None


class SubplanInputs(_Inputs):
    goal: _Text


class McpInputs(_Inputs):
    server: str = Field(min_length=1)
    tool: str = Field(min_length=1)
    arguments: dict[str, Any] = Field(default_factory=dict)


READS_NOTES = (ToolType.QUERY, ToolType.READ_NOTE, ToolType.RESEARCH)
INPUTS: dict[ToolType, type[Contract]] = {
    ToolType.RESEARCH: ResearchInputs,
    ToolType.CODE_EXEC: CodeInputs,
    ToolType.FILESYSTEM: FileInputs,
    ToolType.WRITE: WriteInputs,
    ToolType.COUNCIL: CouncilInputs,
    ToolType.REMEMBER: RememberInputs,
    ToolType.SUBPLAN: SubplanInputs,
    ToolType.MCP: McpInputs,
    ToolType.QUERY: QueryInputs,
    ToolType.READ_NOTE: ReadNoteInputs,
}

OUTPUTS: dict[ToolType, tuple[str, ...] | None] = {
    ToolType.RESEARCH: ("found", "answer", "confidence", "sure", "partial", "sources"),
    ToolType.CODE_EXEC: ("result", "stdout"),
    ToolType.FILESYSTEM: ("path", "content", "entries"),
    ToolType.WRITE: ("text",),
    ToolType.COUNCIL: tuple(FinalAnswer.model_fields),
    ToolType.REMEMBER: ("path",),
    ToolType.SUBPLAN: None,
    ToolType.MCP: None,
    ToolType.QUERY: ("columns", "rows", "truncated", "notices"),
    ToolType.READ_NOTE: ("path", "title", "text", "truncated"),
}
"""The fields of each tool's output; None where only running it can tell."""


def file_action(inputs: Mapping[str, Any]) -> Any:
    return inputs.get("action") or ("read" if inputs.get("content") is None else "write")


def writes_a_file(step: Step) -> bool:
    return step.tool is ToolType.FILESYSTEM and file_action(step.inputs) in ("write", "append")


def is_query_output(value: object) -> TypeGuard[Mapping[str, Any]]:
    """Where rows are wanted, the whole of a query's output will do."""
    return isinstance(value, Mapping) and all(isinstance(value.get(name), list) for name in ("columns", "rows"))


def output_fields(step: Step) -> tuple[str, ...] | None:
    return tool_fields(step) if step.for_each is None else ("items",)


def tool_fields(step: Step) -> tuple[str, ...] | None:
    """Of one use of the step's tool, which in a repeated step is one of its `items`."""
    if step.tool is not ToolType.FILESYSTEM:
        return OUTPUTS[step.tool]
    return ("path", "entries" if file_action(step.inputs) == "list" else "content")
