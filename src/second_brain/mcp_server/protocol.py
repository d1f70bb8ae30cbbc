"""Puts the tools on the official SDK's server."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server import mcpserver as sdk
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import Tool, ToolAnnotations
from pydantic import BaseModel, ValidationError

from second_brain.contracts import IndexStatus, NotePage, PlannerResponse, RetrievalResponse, SavedNote
from second_brain.errors import BrainError, describe_problems
from second_brain.mcp_server.client_config import NAME
from second_brain.mcp_server.tools import MCPServer

# More calls at once would share the same cores and only take more memory.
_CALLS_AT_ONCE = 4
_INSTRUCTIONS = (
    "Second Brain answers from this person's own notes and says when they do not have the answer. "
    "Start with `chat`, and trust its `action_taken` over the look of its passages."
)
_READING: dict[str, type[BaseModel]] = {
    "chat": PlannerResponse,
    "recall_search": RetrievalResponse,
    "read_note": NotePage,
    "status": IndexStatus,
}
_WRITING: dict[str, type[BaseModel]] = {"remember": SavedNote}


class _Server(sdk.MCPServer[Any]):
    """Starts indexing, which loads a model, only when a host is past the handshake and turns to the tools."""

    def __init__(self, start_indexing: Callable[[], None]) -> None:
        super().__init__(NAME, instructions=_INSTRUCTIONS, version=version("second-brain"), log_level="WARNING")
        self._start_indexing = start_indexing

    async def list_tools(self) -> list[Tool]:
        self._start_indexing()
        return await super().list_tools()

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            if tool.name == name:
                _refuse_unknown_arguments(tool, arguments)
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError) and not isinstance(error, UnexpectedToolError):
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
    limiter = anyio.CapacityLimiter(_CALLS_AT_ONCE)
    for name, output in (_READING if tools.read_only else _READING | _WRITING).items():
        method = getattr(tools, name)
        hints = ToolAnnotations(read_only_hint=name in _READING, destructive_hint=False, open_world_hint=False)
        server.add_tool(_as_tool(method, output, limiter), name, description=inspect.getdoc(method), annotations=hints)
    return server


def _as_tool(
    method: Callable[..., dict[str, Any]], output: type[BaseModel], limiter: anyio.CapacityLimiter
) -> Callable[..., Any]:
    """The method, run in a thread, with its contract as the output schema."""

    async def tool(**arguments: Any) -> BaseModel:
        call = partial(method, **arguments)
        try:
            # A call that waits for a download must not keep the server alive after its host has gone.
            return output.model_validate(await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter))
        except BrainError as error:
            raise ToolError(str(error)) from None

    output.model_rebuild()
    tool.__name__ = method.__name__
    tool.__annotations__ = {**method.__annotations__, "return": output}
    tool.__signature__ = inspect.signature(method).replace(return_annotation=output)  # type: ignore[attr-defined]
    return tool
