"""The share of each decision's deciding facts that a host's first briefs hold, beside a plain search of that size.

    python benchmarks/council_facts.py DECISIONS.json [NOTES.json]

A decision has a `request` and `facts`, each a `note` and a `quote`. The notes are in either file, as in a question set.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter

from workbench import load_notes

from second_brain.evaluation.judging import holds
from second_brain.language.markup import one_line
from second_brain.mcp_server import MCPServer


def share_held(facts: Sequence[Mapping[str, str]], text: str) -> float:
    return fmean(holds(text.replace("\\n", " "), [one_line(fact["quote"]), fact["quote"]]) for fact in facts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("decisions", type=Path)
    parser.add_argument("notes", type=Path, nargs="?")
    arguments, rows = parser.parse_args(), []
    with TemporaryDirectory() as scratch, (server := MCPServer(Path(scratch, "home"))).brain as brain:
        load_notes(arguments.notes or arguments.decisions).write_notes(Path(scratch, "notes"))
        brain.add(Path(scratch, "notes"))
        for decision in json.loads(arguments.decisions.read_text(encoding="utf-8"))["decisions"]:
            request, started = decision["request"], perf_counter()
            reply = server.council_discuss(request, interactive=False, compact=True)
            seconds, size = perf_counter() - started, len(json.dumps(reply, ensure_ascii=False))
            sent = sum(len(source.text) for source in brain.council_session(reply["session_id"]).discussion.sources)
            passages = [one_line(c.content) for c in brain.search(request, top_k=60).context_packet.candidates]
            plain = [text for text, end in zip(passages, accumulate(map(len, passages)), strict=True) if end <= sent]
            held = [share_held(decision["facts"], text) for text in (reply["shared_brief"], " ".join(plain))]
            rows.append((*held, size, seconds))
    council, search, sizes, seconds = zip(*rows, strict=True)
    print(f"council {fmean(council):.3f}, plain search {fmean(search):.3f}")
    print(f"largest result {max(sizes):,} characters, median {median(seconds):.1f} s")


if __name__ == "__main__":
    main()
