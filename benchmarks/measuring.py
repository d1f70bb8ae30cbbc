"""What the speed benchmarks share: timing a process, its peak memory, and the questions. POSIX only."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BRAIN = [sys.executable, "-m", "second_brain"]
_LINES = (HERE / "sets" / "til.txt").read_text(encoding="utf-8").splitlines()
QUESTIONS = [line.partition(" | ")[0] for line in _LINES if not line.startswith("#")][:100]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str


def run(*command: object, env: Mapping[str, object] | None = None, text: str = "") -> Run:
    """Raises CalledProcessError if the command fails, since a failure is usually fast."""
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), env=variables, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        process.stdin.write(text)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, output)
    return Run(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def home_at(folder: Path) -> dict[str, object]:
    """No process is left behind to disturb the next measurement."""
    return {"SECOND_BRAIN_HOME": folder, "SECOND_BRAIN_BACKGROUND": "false"}


def median_seconds(commands: Sequence[Sequence[object]], env: Mapping[str, object] | None = None) -> float:
    return statistics.median(run(*command, env=env).seconds for command in commands)


def warm(*command: object, env: Mapping[str, object] | None = None) -> tuple[float, float, float]:
    """Median and p95 milliseconds, and peak megabytes, of a command that answers questions and prints their times."""
    result = run(*command, env=env, text=json.dumps(QUESTIONS))
    times = json.loads(result.output.splitlines()[-1])
    return statistics.median(times), statistics.quantiles(times, n=20)[-1], result.megabytes


def cpu_seconds(folder: Path) -> float:
    """Of the process or thread that has this folder in Linux's /proc. 0 if it has ended."""
    try:
        fields = (folder / "stat").read_text(encoding="utf-8").rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return 0.0
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes_in(folder: Path) -> float:
    """An environment's size, without the installer that every environment starts with."""
    files = (file for file in folder.rglob("*") if not {"pip", "setuptools"} & set(file.parts))
    return sum(file.stat().st_size for file in files if file.is_file() and not file.is_symlink()) / 1e6
