"""What a caller may see. Unlike a filter, a scope is never widened to look for a near miss."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Scope:
    include: tuple[Path, ...] = ()
    exclude: tuple[Path, ...] = ()
    private: bool = True
    """Whether notes marked `private: true` are visible."""

    def allows(self, path: Path) -> bool:
        included = not self.include or any(map(path.is_relative_to, self.include))
        return included and not any(map(path.is_relative_to, self.exclude))
