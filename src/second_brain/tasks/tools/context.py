"""What a tool knows of the step that it runs, and how it fails."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from second_brain.contracts.tasks import PlanEffects
from second_brain.errors import BrainError


class StepFailedError(BrainError):
    """A step gave no output."""


class CallCutOffError(StepFailedError):
    """An outside call was sent and no reply came, so it may or may not have had its effect."""


class ModelAwayError(StepFailedError):
    """The chat model is down, or no longer set. The step itself may be sound."""


@dataclass(frozen=True)
class StepContext:
    workspace: Path
    scratch: Path
    """The run's private folder, for backups and the records of writes."""
    key: str
    """Unique to this step of this plan, and the same after a resume."""
    effects: PlanEffects
    timeout: float
    cancelled: threading.Event
    answer_is_used: bool = False
    fence: Callable[[], None] = lambda: None
    """Called just before an effect. Raises a BrainError if another process has taken over the step."""

    @property
    def file_name(self) -> str:
        """The key in a form that can name a file, since a plan chooses its step ids."""
        return hashlib.sha256(self.key.encode(errors="replace")).hexdigest()[:16]
