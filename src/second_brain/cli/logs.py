"""Log records on standard error: notices in plain words, and structured ones as JSON lines when asked for."""

import json
import logging
from datetime import UTC, datetime
from functools import cached_property

from second_brain.cli.output import warn
from second_brain.errors import BrainError


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        facts = getattr(record, "facts", None)
        is_notice = facts is None and record.levelno >= logging.INFO
        if not is_notice and record.levelno < self._level_asked_for:
            return
        if facts is None:
            return warn(record.getMessage())
        time = datetime.fromtimestamp(record.created, UTC).isoformat()
        warn(json.dumps({"time": time, "level": record.levelname.lower(), "event": record.getMessage(), **facts}))

    @cached_property
    def _level_asked_for(self) -> int:
        """Read only when a record needs it, so that `--help` loads no settings."""
        from second_brain.config import Settings

        try:
            asked = Settings.load().log
        except BrainError:
            asked = None  # The command itself says what is wrong with the settings.
        return {"debug": logging.DEBUG, "info": logging.INFO, None: logging.WARNING}[asked]


def log_to_standard_error() -> None:
    logger = logging.getLogger("second_brain")
    logger.setLevel(logging.DEBUG)
    logger.handlers = [_ToStandardError()]
    logger.propagate = False
