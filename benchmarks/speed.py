"""Measure Second Brain beside the usual stack, and beside qmd and basic-memory where they are on PATH.

    python benchmarks/speed.py VAULT [--usual PYTHON]

Without --usual, the usual stack is installed once into the cache folder. Run it on an idle machine.
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import venv
from itertools import pairwise
from pathlib import Path

from measuring import BRAIN, HERE, QUESTIONS, home_at, median_seconds, megabytes_in, run, warm

from second_brain import Settings

Figures = dict[str, float]
FIRST, INDEXED, COLD = "nothing to first answer, s", "fully indexed, s", "cold command, s"
NEXT = "next command in a row, s"
MEDIAN, P95, FAST = "warm question, median ms", "warm question, p95 ms", "warm fast question, median ms"
MEMORY, SIZE = "peak memory, MB", "installed, MB"
_COLD_QUESTIONS = QUESTIONS[:5]
_HEAVY = {"numpy", "onnxruntime", "mcp", "pydantic_ai", "anthropic", "openai"}


def installed(folder: Path, *packages: object) -> Path:
    """The Python of an environment with the packages in it. pip compiles their bytecode."""
    if not (folder / "complete").exists():
        venv.create(folder, with_pip=True, clear=True, symlinks=True)
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", *packages)
        (folder / "complete").touch()
    return folder / "bin/python"


def next_in_a_row(home: dict[str, object]) -> float:
    """The median of second questions. Each follows a first one at once, which started a new warm process."""
    warmed, times = home | {"SECOND_BRAIN_BACKGROUND": "true"}, []
    for first, second in pairwise(QUESTIONS[: len(_COLD_QUESTIONS) + 1]):
        run(*BRAIN, "ask", first, env=warmed)
        times.append(run(*BRAIN, "ask", second, env=warmed).seconds)
        Path(str(home["SECOND_BRAIN_HOME"]), "warm.json").unlink()  # which ends the process
    return statistics.median(times)


def second_brain(vault: Path, scratch: Path) -> Figures:
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    run(*BRAIN, "doctor", env=home_at(scratch / "models"))
    first = run(*BRAIN, "ask", "--notes", vault, QUESTIONS[0], env=home_at(scratch / "first"))
    home = home_at(scratch / "home")
    indexed = run(*BRAIN, "add", vault, env=home)
    median, p95, serving = warm(sys.executable, HERE / "warm_questions.py", "conversation", env=home)
    imports = subprocess.run([sys.executable, "-X", "importtime", *BRAIN[1:], "--help"], capture_output=True, text=True)
    return {
        FIRST: first.seconds,
        INDEXED: indexed.seconds,
        MEDIAN: median,
        P95: p95,
        FAST: warm(sys.executable, HERE / "warm_questions.py", "fast", env=home)[0],
        COLD: median_seconds([[*BRAIN, "ask", question] for question in _COLD_QUESTIONS], home),
        NEXT: next_in_a_row(home),
        "sync with nothing changed, s": median_seconds([[*BRAIN, "sync"]] * 3, home),
        "heavy imports of --help": len(_HEAVY & {line.split("|")[-1].strip() for line in imports.stderr.splitlines()}),
        MEMORY: max(first.megabytes, indexed.megabytes, serving),
        SIZE: megabytes_in(installed(scratch / "install", HERE.parent).parent.parent),
    }


def usual_stack(vault: Path, scratch: Path, python: Path) -> Figures:
    script = [python, HERE / "usual_stack.py", scratch / "chroma"]
    run(*script[:2], scratch / "models", "index", HERE.parent / "examples/notes/pets", "fetch the models")
    offline = {"HF_HUB_OFFLINE": 1}
    indexed = run(*script, "index", vault, QUESTIONS[0], env=offline)
    median, p95, serving = warm(*script, "warm", env=offline)
    cold = median_seconds([[*script, "ask", question] for question in _COLD_QUESTIONS[:3]], offline)
    return {
        FIRST: indexed.seconds,
        INDEXED: indexed.seconds,
        MEDIAN: median,
        P95: p95,
        FAST: median,
        COLD: cold,
        NEXT: cold,
        MEMORY: max(indexed.megabytes, serving),
        SIZE: megabytes_in(python.parent.parent),
    }


def other_tool(set_up: list[list[object]], search: list[object], home: Path, settings: dict[str, object]) -> Figures:
    """A tool is timed through its command line, with everything that it writes kept in `home`."""
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], home) | settings
    steps = [run(*command, env=env) for command in [*set_up, [*search, QUESTIONS[0]]]]
    return {
        FIRST: sum(step.seconds for step in steps),
        COLD: median_seconds([[*search, question] for question in _COLD_QUESTIONS[:3]], env),
        MEMORY: max(step.megabytes for step in steps),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vault", type=lambda name: Path(name).resolve())
    parser.add_argument(
        "--usual", type=Path, help="the Python of an environment with sentence-transformers and chromadb"
    )
    arguments = parser.parse_args()
    cache = Settings.load().model_cache.parent / "usual-stack"
    python = arguments.usual or installed(cache, "sentence-transformers", "chromadb")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ours = second_brain(arguments.vault, scratch)
        usual = usual_stack(arguments.vault, scratch / "usual", python)
        for measure, value in ours.items():
            beside = f"{usual[measure]:9.1f} {usual[measure] / value:6.1f}×" if measure in usual else ""
            print(f"{measure:32} {value:9.2f} {beside}", flush=True)
        # On a copy, because basic-memory writes to the notes that it indexes.
        copy = shutil.copytree(arguments.vault, scratch / "copy")
        if shutil.which("qmd"):
            set_up = [["qmd", "collection", "add", copy, "--name", "notes"]]
            print("qmd, keywords only:", other_tool(set_up, ["qmd", "search"], scratch / "qmd", {}), flush=True)
        if shutil.which("basic-memory"):
            settings = {"BASIC_MEMORY_HOME": copy, "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text"}
            settings |= {"BASIC_MEMORY_NO_PROMOS": 1, "BASIC_MEMORY_AUTO_UPDATE": "false"}
            search = ["basic-memory", "tool", "search-notes"]
            figures = other_tool([["basic-memory", "reindex", "--search"]], search, scratch / "basic-memory", settings)
            print("basic-memory, keywords only:", figures)


if __name__ == "__main__":
    main()
