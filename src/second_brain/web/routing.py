"""What the routes share: the Brain, strict bodies, and server-sent events."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

import anyio
from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict
from starlette.responses import StreamingResponse

from second_brain.brain import Brain

Event = tuple[str, BaseModel]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


async def _brain(request: Request) -> Any:
    return request.app.state.brain


TheBrain = Annotated[Brain, Depends(_brain)]


class EventStream(StreamingResponse):
    def __init__(self, events: AsyncIterator[Event], status_code: int = 200) -> None:
        lines = (f"event: {name}\ndata: {data.model_dump_json()}\n\n" async for name, data in events)
        super().__init__(lines, status_code, media_type="text/event-stream")


def described_as_stream(events: str) -> dict[str, Any]:
    """A route's options, for the OpenAPI description."""
    content = {"text/event-stream": {"schema": {"type": "string"}}}
    return {"response_class": EventStream, "responses": {200: {"description": events, "content": content}}}


async def still_serving(request: Request, after: float) -> bool:
    await anyio.sleep(after)
    return not request.app.state.closing.is_set()
