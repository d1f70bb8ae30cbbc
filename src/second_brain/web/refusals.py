"""Every failure as a status and one line."""

from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from second_brain.errors import BrainError, InvalidInputError, NotFoundError, describe_problems

_LONGEST_REASON = 2000


class Refusal(BaseModel):
    error: str

    @classmethod
    def saying(cls, reason: str) -> "Refusal":
        """A reason may quote the request, which can be long or hold lone surrogates."""
        return cls(error=" ".join(reason.split())[:_LONGEST_REASON].encode(errors="replace").decode())


def refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse(Refusal.saying(reason).model_dump(), status, headers)


def explain(error: Exception) -> tuple[int, str]:
    match error:
        case RequestValidationError():
            return 422, _describe_request(error)
        case HTTPException():
            return error.status_code, error.detail
        case InvalidInputError():
            return 422, str(error)
        case NotFoundError():
            return 404, str(error)
        case BrainError() | OSError():
            return 503, str(error)
    return 500, "Something unexpected went wrong. The terminal that runs `brain web` has the details."


async def refuse(request: Request, error: Exception) -> Response:
    return refusal(*explain(error), error.headers if isinstance(error, HTTPException) else None)


def _describe_request(error: RequestValidationError) -> str:
    problems = error.errors()
    if problems[0]["type"] == "json_invalid":
        return f"The body is not valid JSON: {problems[0]['ctx']['error']}."
    if tuple(problems[0]["loc"]) == ("body",) and not isinstance(problems[0].get("input"), dict | str):
        return "The body must be a JSON object, sent as application/json."
    return describe_problems([{**problem, "loc": problem["loc"][1:]} for problem in problems])
