"""Which providers are asked, and what is known of those that fail."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from second_brain.contracts import RetrievalRequest
from second_brain.errors import InvalidInputError, MissingExtraError, SettingsError
from second_brain.providers.protocol import MemoryProvider, SearchQuery, SearchResult
from second_brain.providers.service import MemoryService
from second_brain.recall.decision import answers
from second_brain.recall.report import Report
from second_brain.threads import in_background

_SECRETS = re.compile(r"\w+://\S+|\b(?:password|api_key|token)\s*[=:]\s*\S+", re.IGNORECASE)
logger = logging.getLogger(__name__)


class ProviderFailedError(Exception):
    """Tells a provider's failure, which is its `__cause__`, from a fault of our own."""


def searched(provider: MemoryProvider, query: SearchQuery) -> SearchResult:
    try:
        return provider.search(query)
    except Exception as error:
        raise ProviderFailedError from error


@dataclass(frozen=True)
class Outage:
    provider: str
    cause: str
    """For the trace alone."""
    advice: str = ""

    @property
    def notice(self) -> str:
        return f"{self.provider} could not be reached, so it was not searched. {self.advice}".strip()


@dataclass
class Route:
    """What became of each provider that is on."""

    reports: list[Report] = field(default_factory=list)
    failures: list[Outage] = field(default_factory=list)
    not_asked: list[str] = field(default_factory=list)


Ask = Callable[[MemoryProvider], Report]


class Router:
    def __init__(self, memory: MemoryService, flags: Mapping[str, bool], marked: Mapping[str, str]) -> None:
        self._memory = memory
        self._flags = flags
        self._marked = marked

    def states(self) -> dict[str, str]:
        """Of the providers that are on, in order of preference."""
        return {
            name: health.state if self._marked.get(name, "available") == "available" else self._marked[name]
            for name, health in self._memory.health.items()
            if self._flags.get(f"{name}_enabled", True)
        }

    def route(self, request: RetrievalRequest, ask: Ask) -> Route:
        """Raises InvalidInputError if `provider_override` names no provider, or one that is off."""
        states = self.states()
        names = list(states)
        if chosen := request.provider_override:
            names = [self._memory.provider(chosen).name]
            if chosen not in states:
                raise InvalidInputError(f"The provider {chosen} is off.")
        elif request.mode == "fast":
            # One that has failed lately keeps its place, or it would never get the chance to mend.
            names.sort(key=lambda name: self._marked.get(name) == "degraded")
        route = Route()
        if not request.query.strip():
            return route
        attempt = partial(self._attempt, ask, may_rest=len(names) > 1)
        if request.mode == "accurate" and len(names) > 1:
            others = [in_background(partial(attempt, name)) for name in names[1:]]
            results = [attempt(names[0]), *(other.result() for other in others)]
        else:
            results = []
            for name in names:
                results.append(result := attempt(name))
                if isinstance(result, Report) and _is_enough(request, result):
                    break
        route.reports = [result for result in results if isinstance(result, Report)]
        route.failures = [result for result in results if isinstance(result, Outage)]
        route.not_asked = [name for name in states if name not in {result.provider for result in results}]
        return route

    def _attempt(self, ask: Ask, name: str, *, may_rest: bool) -> Report | Outage:
        health = self._memory.health[name]
        if self._marked.get(name) == "unavailable":
            return Outage(name, "marked unavailable")
        if may_rest and not health.admits():
            return Outage(name, "resting after repeated failures")
        try:
            report = ask(self._memory.provider(name))
        except ProviderFailedError as failure:
            error = failure.__cause__
            kind = type(error).__name__
            if isinstance(error, MissingExtraError | SettingsError):
                return Outage(name, kind, _SECRETS.sub("…", str(error)))
            health.failed()
            logger.debug("Provider %s failed: %s", name, kind)
            return Outage(name, f"{kind}: {_SECRETS.sub('…', str(error))}")
        health.succeeded()
        return report


def _is_enough(request: RetrievalRequest, report: Report) -> bool:
    if request.mode == "fast":
        return report.result.passages > 0
    return answers(request, report)
