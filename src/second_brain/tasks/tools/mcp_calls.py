"""The `mcp` tool: one call to a server in the person's settings."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, TextContent

from second_brain.config import McpServerSettings, Settings, make_private_folder
from second_brain.llm.endpoint import is_loopback
from second_brain.tasks.plans.tool_inputs import McpInputs
from second_brain.tasks.tools.context import CallCutOffError, StepContext, StepFailedError
from second_brain.tasks.tools.values import as_json
from second_brain.tasks.tools.waiting import Deadline
from second_brain.threads import POLL_SECONDS


def call_server(inputs: McpInputs, settings: Settings, context: StepContext) -> dict[str, Any]:
    name = f"{inputs.server}/{inputs.tool}"
    server = settings.mcp_servers.get(inputs.server)
    if server is None:
        raise StepFailedError(f"There is no server {inputs.server!r} under mcp_servers in the settings.")
    if name not in context.effects.calls:
        raise StepFailedError(f"Calling {name} was not agreed to.")
    if bool(server.command) == bool(server.url):
        raise StepFailedError(f"mcp_servers.{inputs.server} needs either a command or a url.")
    make_private_folder(settings.home)
    call = _Call(inputs, server, settings.home, context.fence)
    anyio.run(call.make, Deadline(context))
    if call.reply is None:
        if call.in_doubt:
            raise CallCutOffError(f"The call to {name} was cut off, and may have taken effect. {call.problem}")
        raise StepFailedError(f"Cannot call {name}. {call.problem}")
    text = "\n".join(block.text for block in call.reply.content if isinstance(block, TextContent))
    if call.reply.is_error:
        raise StepFailedError(f"{name} failed: {text}")
    structured = call.reply.structured_content
    return {"result": as_json(text if structured is None else structured), "text": as_json(text)}


class _Call:
    def __init__(self, inputs: McpInputs, server: McpServerSettings, home: Path, fence: Callable[[], None]) -> None:
        self._fence = fence
        self._inputs, self._server, self._home = inputs, server, home
        self.reply: CallToolResult | None = None
        self.in_doubt = False
        self.problem = ""

    async def make(self, deadline: Deadline) -> None:
        async def stop_in_time() -> None:
            while not (reason := deadline.reason_to_stop()):
                await anyio.sleep(POLL_SECONDS)
            self.problem = reason
            group.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as group:
                group.start_soon(stop_in_time)
                async with Client(self._transport()) as client:
                    await self._send(client)
                group.cancel_scope.cancel()
        except Exception as error:  # The SDK passes on whatever its transport raises, in groups.
            self.problem = self.problem or _described(error)

    async def _send(self, client: Client) -> None:
        self._fence()
        self.in_doubt = True
        try:
            self.reply = await client.call_tool(self._inputs.tool, self._inputs.arguments)
        except MCPError as error:
            self.in_doubt = error.code == CONNECTION_CLOSED
            raise

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        server = self._server
        if server.url:
            # Neither a proxy nor a redirect may take a call to a server other than the one configured.
            http = httpx2.AsyncClient(
                headers=server.headers, timeout=None, follow_redirects=False, trust_env=not is_loopback(server.url)
            )
            async with http, streamable_http_client(server.url, http_client=http) as streams:
                yield streams
        else:
            # Started in the workspace, a server could load a file that the plan wrote.
            command = os.path.expanduser(server.command or "")
            process = StdioServerParameters(command=command, args=server.args, env=server.env, cwd=self._home)
            with open(os.devnull, "w", encoding="utf-8") as nowhere:
                async with stdio_client(process, nowhere) as streams:
                    yield streams


def _described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    # An HTTP error may quote the address or a header, and so a token.
    if isinstance(error, httpx2.HTTPError):
        return f"The server could not be reached ({type(error).__name__})."
    return str(error) or type(error).__name__
