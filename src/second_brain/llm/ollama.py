"""One request to Ollama's own chat route. Its OpenAI-compatible one cannot be asked for a larger context."""

import asyncio
from typing import Any

import httpx2
from pydantic_ai.exceptions import ModelHTTPError

from second_brain.llm.endpoint import Endpoint
from second_brain.llm.fitting import Call
from second_brain.llm.prompt import Reply


async def ollama_reply(
    endpoint: Endpoint, call: Call, schema: dict[str, Any] | None, http: httpx2.AsyncClient
) -> Reply:
    said = {"system": call.system, "user": call.user}
    body = {
        "model": endpoint.model,
        "messages": [{"role": role, "content": text} for role, text in said.items() if text],
        "stream": False,
        "options": {"num_ctx": endpoint.context_tokens, "num_predict": call.most_output_tokens},
    } | ({"format": schema} if schema else {})
    async with asyncio.timeout(endpoint.timeout):
        response = await http.post(f"{endpoint.root}/api/chat", json=body, headers=endpoint.headers)
    if not response.is_success:
        is_json = "json" in response.headers.get("content-type", "")
        problem = response.json() if is_json else response.text
        raise ModelHTTPError(response.status_code, endpoint.model, problem, headers=response.headers)
    reply = response.json()
    return Reply(
        text=reply["message"]["content"],
        input_tokens=reply.get("prompt_eval_count", 0),
        output_tokens=reply.get("eval_count", 0),
        cut_off=reply.get("done_reason") == "length",
        thought=bool(reply["message"].get("thinking")),
    )
