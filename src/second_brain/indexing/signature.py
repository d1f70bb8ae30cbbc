"""Tells from a file's metadata whether it changed."""

import os
import time

# Two writes within one tick of a coarse clock look alike, so a young file's bytes are compared as well.
_CLOCK_TICK_NS = 2_000_000_000
UNSETTLED = "?"


def signature_of(facts: os.stat_result) -> str:
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def size_in(signature: str) -> int:
    return int(signature.partition(" ")[0])


def signature_to_store(facts: os.stat_result) -> str:
    young = abs(time.time_ns() - facts.st_mtime_ns) < _CLOCK_TICK_NS
    return signature_of(facts) + (UNSETTLED if young else "")
