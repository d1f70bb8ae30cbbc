"""The providers that recall may ask."""

from collections.abc import Callable, Mapping, Sequence

from second_brain.contracts import RetrievalTrace
from second_brain.errors import InvalidInputError
from second_brain.health import Health
from second_brain.providers.protocol import MemoryProvider


class MemoryService:
    """Providers by name, in order of preference.

    Args:
        off: for each provider that exists but may not be asked, the sentence that says why.
        health: what is known of the providers so far, where that outlives this service.
        on_trace: is told of each search.
    """

    def __init__(
        self,
        providers: Sequence[MemoryProvider],
        *,
        off: Mapping[str, str] | None = None,
        health: dict[str, Health] | None = None,
        on_trace: Callable[[RetrievalTrace], None] | None = None,
    ) -> None:
        self._providers = {provider.name: provider for provider in providers}
        self._off = off or {}
        known = {} if health is None else health
        self.health = {name: known.setdefault(name, Health()) for name in self._providers}
        self.on_trace = on_trace

    @property
    def names(self) -> list[str]:
        return list(self._providers)

    def provider(self, name: str) -> MemoryProvider:
        """Raises InvalidInputError if there is no such provider, or it is off."""
        if name not in self._providers:
            unknown = f"There is no provider {name!r}. Choose from: {', '.join(self.names)}."
            raise InvalidInputError(self._off.get(name, unknown))
        return self._providers[name]
