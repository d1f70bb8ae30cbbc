"""Puts the tools and prompts on the official SDK's server."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server import mcpserver as sdk
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations
from pydantic import BaseModel, ValidationError

from second_brain.contracts import (
    CouncilResponse,
    PlannerResponse,
    QueryResult,
    RetrievalResponse,
    SavedNote,
)
from second_brain.errors import BrainError, describe_problems
from second_brain.mcp_server import prompts
from second_brain.mcp_server.client_config import NAME
from second_brain.mcp_server.council_tools import QUESTIONS, PersonaList
from second_brain.mcp_server.elicitation import converse
from second_brain.mcp_server.forms import Arguments, Dialogue
from second_brain.mcp_server.progress import progress_to
from second_brain.mcp_server.schemas import for_hosts
from second_brain.mcp_server.sizes import CutNotePage, CutStatus
from second_brain.mcp_server.task_pages import CutReport, CutReview, small_report
from second_brain.mcp_server.task_tools import APPROVALS
from second_brain.mcp_server.tools import MCPServer

# More calls at once would share the same cores and only take more memory.
_CALLS_AT_ONCE = 4
_CRASHED = "{} failed with an unexpected {}, and may have taken effect. The server's standard error has the cause."
# These mostly wait for a chat model, and have places of their own so that a question never queues behind them.
_SLOW_CALLS_AT_ONCE = 8
# The SDK's ten minutes would lose the reply of somebody who went to look a figure up.
_SECONDS_TO_FILL_A_FORM = 24 * 3600
_INSTRUCTIONS = (
    "Second Brain answers from this person's own notes and says when they do not have the answer. "
    "Start with `chat`, and trust its `action_taken` over the look of its passages. "
    "For totals, counts, tasks and lists over many notes, use `query_notes`: first with no SQL, to see the tables. "
    "For a decision that no note settles, use `council_discuss`. Its questions are for the person, never for you. "
    "For a task of several steps, use `plan_task`. Only the person can agree to run a plan."
)


@dataclass(frozen=True)
class _Offer:
    """How the method of the same name is offered as a tool."""

    output: type[BaseModel]
    writes: bool = False
    runs: bool = False
    """Whether it can set a plan going, which may overwrite files and call other servers."""
    slow: bool = False
    dialogue: Dialogue | None = None
    cut: Callable[..., dict[str, Any]] | None = None
    """Takes over the method's keywords of the same names, since a form has to show the person the whole result."""


_OFFERS = {
    "chat": _Offer(PlannerResponse),
    "recall_search": _Offer(RetrievalResponse),
    "read_note": _Offer(CutNotePage),
    "query_notes": _Offer(QueryResult),
    "status": _Offer(CutStatus),
    "remember": _Offer(SavedNote, writes=True),
    "council_consult": _Offer(CouncilResponse, slow=True),
    "council_discuss": _Offer(CouncilResponse, slow=True, dialogue=QUESTIONS),
    "council_personas": _Offer(PersonaList),
    "plan_task": _Offer(CutReview, slow=True),
    "run_plan": _Offer(CutReport, writes=True, runs=True, dialogue=APPROVALS, cut=small_report),
    "run_status": _Offer(CutReport, runs=True, slow=True, dialogue=APPROVALS, cut=small_report),
}


class _Server(sdk.MCPServer[Any]):
    """Starts indexing, which loads a model, only when a host is past the handshake and turns to the tools."""

    def __init__(self, start_indexing: Callable[[], None]) -> None:
        super().__init__(
            NAME,
            instructions=_INSTRUCTIONS,
            version=version("second-brain"),
            log_level="WARNING",
            request_state_security=RequestStateSecurity.ephemeral(ttl=_SECONDS_TO_FILL_A_FORM),
        )
        self._start_indexing = start_indexing

    async def list_tools(self) -> list[Tool]:
        self._start_indexing()
        tools = await super().list_tools()
        return [tool.model_copy(update={"input_schema": for_hosts(tool.input_schema)}) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        self._start_indexing()
        for tool in await super().list_tools():
            if tool.name == name:
                _refuse_unknown_arguments(tool, arguments)
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as error:
            # Its message could quote a hidden note, so only the log has that.
            raise UnexpectedToolError(_CRASHED.format(name, type(error.__cause__).__name__)) from error.__cause__
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError):
                raise ToolError(describe_problems(error.__cause__.errors())) from None
            raise


def _refuse_unknown_arguments(tool: Tool, arguments: dict[str, Any]) -> None:
    """The SDK would drop them, and an agent would take an unfiltered answer for a filtered one."""
    known = tool.input_schema.get("properties", {})
    for name in arguments:
        if name not in known:
            raise ToolError(f"{tool.name} has no argument {name[:60]!r}. It takes: {', '.join(known) or 'none'}.")


def build_server(tools: MCPServer) -> sdk.MCPServer[Any]:
    server = _Server(tools.brain.watch)
    quick, slow = anyio.CapacityLimiter(_CALLS_AT_ONCE), anyio.CapacityLimiter(_SLOW_CALLS_AT_ONCE)
    for name, offer in _OFFERS.items():
        if offer.writes and tools.read_only:
            continue
        method = getattr(tools, name)
        runs = offer.runs and not tools.read_only
        hints = ToolAnnotations(read_only_hint=not (offer.writes or runs), destructive_hint=runs, open_world_hint=runs)
        asks = not offer.runs or (runs and tools.brain.settings.run_plans)
        tool = _as_tool(tools, method, offer if asks else replace(offer, dialogue=None), slow if offer.slow else quick)
        server.add_tool(tool, name, description=inspect.getdoc(method), annotations=hints)
    for prompt in (prompts.ask, prompts.council, prompts.plan):
        server.prompt()(prompt)
    return server


def _as_tool(
    tools: MCPServer, method: Callable[..., dict[str, Any]], offer: _Offer, limiter: anyio.CapacityLimiter
) -> Callable[..., Any]:
    """The method, run in a thread, with its contract as the output schema. No thread is held while a form is open."""

    async def call(target: Callable[..., dict[str, Any]], arguments: Arguments) -> dict[str, Any]:
        try:
            # A call that waits for a download must not keep the server alive after its host has gone.
            return await anyio.to_thread.run_sync(partial(target, **arguments), abandon_on_cancel=True, limiter=limiter)
        except BrainError as error:
            raise ToolError(str(error)) from None

    dialogue, cut_by = offer.dialogue, inspect.signature(offer.cut).parameters if offer.cut else ()
    begin = partial(call, method)
    go_on = partial(call, partial(dialogue.continues_in, tools)) if dialogue and dialogue.continues_in else begin

    async def tool(mcp_request: sdk.Context[Any, Any], **arguments: Any) -> CallToolResult | InputRequiredResult:
        sizing = {name: arguments.pop(name) for name in cut_by if name in arguments}
        with progress_to(mcp_request.report_progress):
            result = await (converse(mcp_request, begin, go_on, arguments, dialogue) if dialogue else begin(arguments))
        if isinstance(result, InputRequiredResult):
            return result
        if offer.cut:
            result = await call(partial(offer.cut, result), sizing)
        # The SDK would indent it, and fill in every default that a compact result leaves out.
        text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
        return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=result)

    offer.output.model_rebuild()
    signature = inspect.signature(method)
    request = inspect.Parameter("mcp_request", inspect.Parameter.KEYWORD_ONLY, annotation=sdk.Context)
    signature = signature.replace(parameters=[*signature.parameters.values(), request], return_annotation=offer.output)
    tool.__name__ = method.__name__
    tool.__annotations__ = {**method.__annotations__, request.name: request.annotation, "return": offer.output}
    tool.__signature__ = signature  # type: ignore[attr-defined]
    return tool
