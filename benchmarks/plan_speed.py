"""Times the executor: a wide graph of slow steps against its critical path, and the cost of a step in a long plan.

python benchmarks/plan_speed.py
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from measuring import HERE

from second_brain import Brain

sys.path.insert(0, str(HERE.parent))
from tests.stand_ins.chat_server import ChatServer, Reply
from tests.tasks.running.steps import code, plan, ran, save, step

# Each branch is slow at another place, so running level by level would take 9 s where the critical path is 5 s.
BRANCHES, LEVELS, SLOW_SECONDS, QUICK_SECONDS = 8, 3, 3, 1
STEPS = 200


def seconds_for(brain: Brain, steps: list[dict]) -> float:
    """From the unchecked plan to the last report."""
    started = time.perf_counter()
    report = ran(brain, plan(*steps))
    if report.status != "succeeded":
        sys.exit(report.error)
    return time.perf_counter() - started


def slow_step(branch: int, level: int) -> dict:
    seconds = SLOW_SECONDS if branch % LEVELS == level else QUICK_SECONDS
    after = [f"b{branch}_{level - 1}"] if level else []
    return step(f"b{branch}_{level}", "write", after, instruction=f"{branch}, {level}: wait {seconds}")


def waited(request) -> Reply:
    return Reply("Done.", delay=float(request.user.split()[-1]))


def before(number: int) -> list[str]:
    return [f"s{number - 1}"] if number else []


with tempfile.TemporaryDirectory() as folder, ChatServer("anthropic", waited) as server:
    for name in [name for name in os.environ if name.startswith("SECOND_BRAIN_")]:
        del os.environ[name]  # A model that the person has configured must not be called.
    os.environ.update(server.environment, SECOND_BRAIN_MODEL_CONCURRENCY=str(BRANCHES))
    with Brain(Path(folder, "home")) as brain:
        first = seconds_for(brain, [step("first", "write", instruction="wait 0")])
        print(f"first run, which loads DBOS and the model's SDK: {first:.2f} s")
        path = SLOW_SECONDS + (LEVELS - 1) * QUICK_SECONDS
        wide = seconds_for(brain, [slow_step(branch, level) for branch in range(BRANCHES) for level in range(LEVELS)])
        print(f"{BRANCHES} branches of {LEVELS} slow steps: {wide:.2f} s, {wide / path:.2f}× the critical path")
        long_plans = {
            "files in a chain": [save(f"s{n}", f"{n}.txt", after=before(n)) for n in range(STEPS)],
            "files side by side": [save(f"s{n}", f"{n}.txt") for n in range(STEPS)],
            "sums in a chain": [code(f"s{n}", f"{n} + 1", after=before(n)) for n in range(STEPS)],
        }
        for name, steps in long_plans.items():
            print(f"{STEPS} {name}: {1000 * seconds_for(brain, steps) / STEPS:.1f} ms a step")
print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
