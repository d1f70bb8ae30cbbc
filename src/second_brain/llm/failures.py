"""What a failed request means, in words for the person, and whether to try again."""

import re
from collections.abc import Mapping
from contextlib import suppress

import httpx2
from pydantic_ai import exceptions

from second_brain.llm.endpoint import DEFAULT_MODEL, Endpoint
from second_brain.llm.retries import AttemptError

_LONGEST_QUOTE = 300
_PASSING_STATUSES = (408, 409, 429)
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|new_)?tokens|maximum context length", re.IGNORECASE)
_UNKNOWN_PARAMETER = re.compile(
    r"unsupported|not supported|unrecognized|unknown|extra.(inputs|forbidden)", re.IGNORECASE
)


def error_within(response: httpx2.Response, endpoint: Endpoint) -> exceptions.ModelHTTPError | None:
    """OpenRouter says 200 once a provider has the request, and puts what then goes wrong in the body or its choice."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        body = response.json()
        if response.is_success and (error := body.get("error") or body["choices"][0].get("error")):
            code = str(error.get("code")) if isinstance(error, Mapping) else ""
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
            return exceptions.ModelHTTPError(status, endpoint.model, error, headers=response.headers)
    return None


def explained(error: Exception, endpoint: Endpoint) -> AttemptError:
    if isinstance(error, exceptions.ModelHTTPError):
        failure = _explained_status(error, endpoint)
        failure.lesson = _lesson(error, endpoint)
        return failure
    if isinstance(error, exceptions.ModelRequestTimeout | TimeoutError):
        return AttemptError(
            f"no reply within {endpoint.timeout:g} s", "SECOND_BRAIN_MODEL_TIMEOUT allows longer.", outage=True
        )
    if isinstance(error, exceptions.ModelConnectionError | httpx2.TransportError):
        advice = "Check the network and the address." if endpoint.remote else "Check that the server is running."
        return AttemptError(f"the connection failed ({_quote(_root_cause(error), endpoint)})", advice, outage=True)
    if isinstance(error, exceptions.UserError | exceptions.ModelRequestRejectedError):
        return AttemptError(_quote(error, endpoint), fatal=True)
    return AttemptError(
        f"the server's answer could not be read ({_quote(error, endpoint)})", "Check its address.", outage=True
    )


def _lesson(error: exceptions.ModelHTTPError, endpoint: Endpoint) -> dict[str, bool]:
    if endpoint.protocol == "anthropic":
        return {}
    said = str(error.body)
    # Unless it is given a number of slots, llama.cpp has one context for all the requests that it is working on.
    if error.status_code == 500 and "Context size has been exceeded" in said:
        return {"shares_context": True}
    if error.status_code not in (400, 402, 422) or not _ABOUT_THE_LIMIT.search(said):
        return {}
    if _UNKNOWN_PARAMETER.search(said):
        return {"has_newer_limit": not endpoint.has_newer_limit}
    return {"thinks": False}


def _explained_status(error: exceptions.ModelHTTPError, endpoint: Endpoint) -> AttemptError:
    status, said = error.status_code, _quote(_message_in(error.body), endpoint)
    if providers_words := _metadata(error.body).get("raw"):
        said = _quote(f"{said}: {providers_words}", endpoint)
    detail = f"(HTTP {status}: {said})" if said else f"(HTTP {status})"
    if isinstance(error, exceptions.ModelQuotaExceededError) or status == 402:
        return AttemptError(f"the account's credit or quota is used up {detail}", fatal=True, outage=True)
    if status == 403 and "reasons" in _metadata(error.body):
        return AttemptError(f"moderation flagged the request {detail}", "Reword it, or use another model.", fatal=True)
    if status in (401, 403):
        return AttemptError(
            f"the key was not accepted {detail}", f"Check {endpoint.key_setting}.", fatal=True, outage=True
        )
    # The library does not know llama.cpp's wording.
    if isinstance(error, exceptions.ModelContextWindowExceededError) or (status == 400 and "context size" in said):
        advice = "Set SECOND_BRAIN_CONTEXT_TOKENS to the model's context size, or lower."
        return AttemptError(f"the prompt is too long {detail}", advice, fatal=True)
    if isinstance(error, exceptions.ModelNotFoundError) or status == 404:
        if endpoint.protocol == "anthropic":
            advice = f"Set SECOND_BRAIN_MODEL to a current one; the default is {DEFAULT_MODEL}."
            return AttemptError(f"the model is unknown or retired {detail}", advice, fatal=True, outage=True)
        advice = "Check SECOND_BRAIN_MODEL and SECOND_BRAIN_BASE_URL; `brain doctor` lists the server's models."
        return AttemptError(f"the server has no such model or route {detail}", advice, fatal=True, outage=True)
    if status < 500 and status not in _PASSING_STATUSES:
        return AttemptError(f"the request was rejected {detail}", fatal=True)
    cause = {429: "the rate limit was reached", 503: "the server is unavailable", 529: "the service is overloaded"}
    return AttemptError(
        f"{cause.get(status, 'the server failed')} {detail}",
        "Try again later.",
        outage=True,
        retry_after=error.retry_after,
        loading=status == 503 and "loading" in said.lower(),
    )


def _message_in(body: object) -> object:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return body or ""


def _metadata(body: object) -> Mapping[str, object]:
    """OpenRouter's details: why moderation objected, or what the provider itself said."""
    metadata = body.get("metadata") if isinstance(body, Mapping) else None
    return metadata if isinstance(metadata, Mapping) else {}


def _root_cause(error: BaseException) -> object:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error) or type(error).__name__


def _quote(said: object, endpoint: Endpoint) -> str:
    """A server's words as one short, printable line, without the key."""
    text = str(said).replace(endpoint.key, "[key]") if endpoint.key else str(said)
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"
