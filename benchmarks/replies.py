"""Record the whole reply to every question in benchmarks/sets, or compare two recordings.

    python benchmarks/replies.py record before.jsonl [garden/ til/]
    python benchmarks/replies.py compare before.jsonl after.jsonl

A change that should alter no reply leaves the recordings identical. The questions on a vault need its folder.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

MODES = ("conversation", "fast")
_DIFFERENCES_SHOWN = 20


def record(file: Path, vaults: list[Path]) -> None:
    from workbench import OWN_SETS, load_set, planner_for

    from second_brain.evaluation.asking import ask

    with file.open("w", encoding="utf-8") as lines:
        for question_set in map(load_set, [*OWN_SETS, *vaults]):
            planner = planner_for(question_set)
            for mode in MODES:
                for number, question in enumerate(question_set.questions, 1):
                    reply = ask(planner, question, mode).reply.model_dump(mode="json", exclude={"session_id"})
                    name = f"{question_set.name} {number}, {mode}: {question.query}"
                    print(json.dumps([name, reply], ensure_ascii=False), file=lines)


def read(file: Path) -> dict[str, dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return dict(map(json.loads, lines))


def compare(first: Path, second: Path) -> bool:
    before, after = read(first), read(second)
    names = list(before | after)
    changed = [name for name in names if before.get(name) != after.get(name)]
    for name in changed[:_DIFFERENCES_SHOWN]:
        old, new = before.get(name, {}), after.get(name, {})
        print(name)
        for field in (field for field in old | new if old.get(field) != new.get(field)):
            print(f"  {field}: {old.get(field)!r:.200} -> {new.get(field)!r:.200}")
    print(f"{len(changed):,} of {len(names):,} replies differ")
    return bool(names) and not changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record")
    recording.add_argument("file", type=Path)
    recording.add_argument("vaults", nargs="*", type=Path)
    commands.add_parser("compare").add_argument("files", nargs=2, type=Path)
    arguments = parser.parse_args()
    if arguments.command == "record":
        record(arguments.file, arguments.vaults)
    elif not compare(*arguments.files):
        sys.exit(1)


if __name__ == "__main__":
    main()
