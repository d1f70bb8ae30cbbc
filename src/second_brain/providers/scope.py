"""What a caller may see. Unlike a filter, a scope is never widened to look for a near miss."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Anchor:
    """What lay at a path, on one machine, when a scope was made."""

    path: Path
    machine: str
    identity: str


@dataclass(frozen=True)
class Scope:
    include: tuple[Path, ...] = ()
    exclude: tuple[Path, ...] = ()
    private: bool = True
    """Whether notes marked `private: true` are visible."""
    anchors: tuple[Anchor, ...] = field(default=(), compare=False)

    def allows(self, path: Path) -> bool:
        included = not self.include or any(map(path.is_relative_to, self.include))
        return included and not any(map(path.is_relative_to, self.exclude))
