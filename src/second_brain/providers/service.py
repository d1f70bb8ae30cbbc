"""The providers that recall may ask."""

from collections.abc import Sequence

from second_brain.errors import InvalidInputError
from second_brain.providers.protocol import MemoryProvider


class MemoryService:
    """Providers by name, in order of preference."""

    def __init__(self, providers: Sequence[MemoryProvider]) -> None:
        self._providers = {provider.name: provider for provider in providers}

    @property
    def names(self) -> list[str]:
        return list(self._providers)

    def provider(self, name: str) -> MemoryProvider:
        """Raises InvalidInputError if there is no such provider."""
        if name not in self._providers:
            raise InvalidInputError(f"There is no provider {name!r}. Choose from: {', '.join(self.names)}.")
        return self._providers[name]
