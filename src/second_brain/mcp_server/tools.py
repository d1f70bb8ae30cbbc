"""Every family of tools, as the methods of one object."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from second_brain.brain import Brain
from second_brain.contracts import RetrievalFilters
from second_brain.contracts.context_packet import Mode
from second_brain.mcp_server.council_tools import CouncilTools
from second_brain.mcp_server.note_tools import NoteTools
from second_brain.mcp_server.slow_reviews import SlowReviews
from second_brain.mcp_server.task_tools import TaskTools

PathName = str | os.PathLike[str]


class MCPServer(NoteTools, CouncilTools, TaskTools):
    """The tools as plain methods. None of them ever sees a note marked `private: true`.

    `notes`, `include` and `exclude` are as for `Brain`, and bind every tool. `read_only` refuses to remember or run.
    Every method raises a `BrainError` whose message names the cause.
    """

    def __init__(
        self,
        home: PathName | None = None,
        *,
        notes: PathName | None = None,
        include: Sequence[PathName] = (),
        exclude: Sequence[PathName] = (),
        read_only: bool = False,
    ) -> None:
        self.brain = Brain(home, notes=notes, include=include, exclude=exclude, private=False)
        self.read_only = read_only
        self._reviews = SlowReviews()
        self.trace_collector = self.brain.trace_collector


@cache
def get_mcp_server() -> MCPServer:
    """One server for the process, over the default home."""
    return MCPServer()


def chat_tool(
    query: str,
    session_id: str | None = None,
    mode: Mode = "conversation",
    top_k: int = 5,
    threshold: float = 0.6,
    *,
    provider_override: str | None = None,
    filters: RetrievalFilters | None = None,
    now: datetime | None = None,
) -> dict[str, Any]:
    """The `chat` tool of `get_mcp_server()`."""
    return get_mcp_server().chat(
        query, session_id, mode, top_k, threshold, filters=filters, now=now, provider_override=provider_override
    )
