"""Times `brain council` on examples/notes, from outside the process, with a stand-in whose every call takes 3 s.

python benchmarks/council_speed.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from measuring import BRAIN, HERE, home_at, run

sys.path.insert(0, str(HERE.parent))
from tests.stand_ins.chat_server import ChatServer
from tests.stand_ins.council_script import VAGUE, Script

CALL_SECONDS, RUNS = 3, 3
# The person reads each question for this long, which is left out of the session's time.
THINKING_SECONDS = 2
REPLIES = ["Things break", "Only a rewrite is ruled out", "skip all"]
# One persona moves in the second cycle, so the stances settle in the third.
SCRIPT = Script({"Senior Architect": ["against", "conditional", "conditional"]})


def session(env: dict[str, str]) -> dict[str, float]:
    """Seconds for each stage. A cycle runs from the last output of the one before, or the last reply, to its own."""
    started, pipe, replies = time.perf_counter(), subprocess.PIPE, iter(REPLIES)
    asked, answered, cycles, concluded = [], [], [], 0.0
    with subprocess.Popen([*BRAIN, "council", VAGUE], env=env, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        for line in process.stdout:
            now = time.perf_counter()
            if line.startswith("Type an answer"):
                asked.append(now)
                time.sleep(THINKING_SECONDS)
                print(next(replies), file=process.stdin, flush=True)
                answered.append(time.perf_counter())
            elif line.startswith("### "):
                cycles.append(now)
            elif line.startswith("## Recommendation"):
                concluded = now
            elif line.startswith("**") and cycles and not concluded:
                cycles[-1] = now
    if process.returncode or not concluded:
        sys.exit("The council gave no answer.")
    return {
        "first question, from the start of the process": asked[0] - started,
        "slowest later question": max(after - before for before, after in zip(answered, asked[1:], strict=False)),
        **{f"cycle {n}": end - start for n, (start, end) in enumerate(pairwise([answered[-1], *cycles]), 1)},
        "conclusion": concluded - cycles[-1],
        "whole session, without the person's time": time.perf_counter() - started - THINKING_SECONDS * len(asked),
    }


with tempfile.TemporaryDirectory() as folder, ChatServer("anthropic", SCRIPT, delay=CALL_SECONDS) as server:
    own = {name: value for name, value in os.environ.items() if name.startswith("SECOND_BRAIN_")}
    for name in own.keys() - {"SECOND_BRAIN_MODEL_CACHE"}:
        del os.environ[name]  # A model that the person has configured must not be called.
    home = {name: str(value) for name, value in home_at(Path(folder)).items()}
    run(*BRAIN, "add", HERE.parent / "examples" / "notes", env=home)
    sessions = [session(os.environ | home | server.environment) for _ in range(RUNS)]
    print(f"{len(server.requests) // RUNS} calls of {CALL_SECONDS} s a session, {server.most_at_once} at once")
    for stage in sessions[0]:
        seconds = [times[stage] for times in sessions]
        print(f"{stage}: median {statistics.median(seconds):.2f} s, slowest of {RUNS} {max(seconds):.2f} s")
