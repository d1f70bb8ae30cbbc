"""Puts a tool's forms to the person through the client, so that the agent cannot reply in their place.

Revision 2025-11-25 asks in the middle of the call. From 2026-07-28 the call ends in `input_required`, and the client
repeats it with the reply and the state, which the SDK seals.
"""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp_types.version import is_version_at_least

from second_brain.mcp_server.forms import Arguments, Dialogue, Form

_ASKS_BETWEEN_CALLS = "2026-07-28"
_KEY = "reply"
Result = dict[str, Any]
Call = Callable[[Arguments], Awaitable[Result]]


async def converse(
    request: Context[Any, Any], begin: Call, go_on: Call, arguments: Arguments, dialogue: Dialogue
) -> Result | InputRequiredResult:
    """Call the tool until it needs nothing more. A form that is cancelled or cannot be shown is left to the agent."""
    resume: Arguments | None = None
    reply: object = None
    if request.request_state:
        resume, reply = json.loads(request.request_state), (request.input_responses or {}).get(_KEY)
    while resume is None or (isinstance(reply, ElicitResult) and reply.action != "cancel"):
        if resume is not None and isinstance(reply, ElicitResult):
            arguments = resume | dialogue.move_for((reply.content or {}) if reply.action == "accept" else None)
        result = await (begin if resume is None else go_on)(arguments)
        form = dialogue.form_for(result) if _shows_forms(request) else None
        if form is None:
            if resume is None or dialogue.is_under_way(result):
                return result
            break
        if is_version_at_least(request.protocol_version or "", _ASKS_BETWEEN_CALLS):
            asking = ElicitRequest(params=ElicitRequestFormParams(message=form.message, requested_schema=_schema(form)))
            return InputRequiredResult(input_requests={_KEY: asking}, request_state=json.dumps(form.resume))
        resume, reply = form.resume, await _ask_now(request, form)
    # The agent saw none of the results in between, so it gets the whole state and not the last step.
    return await go_on(resume)


def _shows_forms(request: Context[Any, Any]) -> bool:
    """An empty capability means forms: it was the only kind before there were URLs."""
    offered = request.client_capabilities.elicitation if request.client_capabilities else None
    return offered is not None and (offered.form is not None or offered.url is None)


def _schema(form: Form) -> dict[str, Any]:
    return {"type": "object", "properties": form.fields}


async def _ask_now(request: Context[Any, Any], form: Form) -> ElicitResult | None:
    try:
        reply: ElicitResult = await request.session.elicit_form(form.message, _schema(form), request.request_id)
    except MCPError:
        return None
    return reply
