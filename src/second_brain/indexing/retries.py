"""When to read again a file whose reader failed for a cause that may pass, such as a busy machine."""

import time

TOO_SLOW = "not read within the limit"
CRASHED = "its reader crashed"
TOO_HUNGRY = "reading it takes more memory than is allowed"
# After the first failure, the second and so on. A file that really hangs must not hold up every sync.
_PAUSES_SECONDS = (0, 600, 24 * 3600, 7 * 24 * 3600)


def may_pass(reason: str) -> bool:
    return reason.startswith((TOO_SLOW, CRASHED, TOO_HUNGRY))


def after_failure(signature: str, stored: str | None) -> str:
    """What to store in place of the file's signature: that, how often it has failed, and when it last did."""
    return f"{signature} failed {_failures(signature, stored)[0] + 1} {int(time.time())}"


def after_costly_failure(signature: str) -> str:
    """The next try is a day later."""
    return f"{signature} failed 3 {int(time.time())}"


def is_due(signature: str, stored: str | None) -> bool:
    count, last = _failures(signature, stored)
    return not count or abs(time.time() - last) >= _PAUSES_SECONDS[min(count, len(_PAUSES_SECONDS)) - 1]


def _failures(signature: str, stored: str | None) -> tuple[int, int]:
    """A file that has changed starts afresh."""
    failed, _, record = (stored or "").partition(" failed ")
    count, last = record.split() if record and failed == signature else (0, 0)
    return int(count), int(last)
