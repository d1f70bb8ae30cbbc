"""What a caller may see. Unlike a filter, a scope is never widened to look for a near miss."""

from dataclasses import dataclass, field
from pathlib import Path

from second_brain.index.paths import lies_in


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
        included = not self.include or lies_in(path, self.include)
        return included and not lies_in(path, self.exclude)
