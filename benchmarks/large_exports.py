"""Time and peak memory of reading each kind of export, at a usual size and at ten times that. Nothing is embedded.

    python benchmarks/large_exports.py

The larger mailbox has 500 MB, nearly all of it attachments, as real ones do.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

READ = """
import pathlib, resource, sys, time
from second_brain.indexing.loading import load_note
import second_brain.notes.reading
started = time.process_time()
passages = len(load_note(pathlib.Path(sys.argv[1]), None).rows)
print(passages, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000)
"""
PICTURE = base64.encodebytes(os.urandom(370_000)).decode()


def words(number: int) -> str:
    return f"Order {number} of roof slates comes on the ferry, and the yard will ring before they set out. " * 4


def mailbox(count: int) -> Iterator[str]:
    for number in range(count):
        yield f"From a@example.org Mon Mar  2 10:00:00 2026\nFrom: a@example.org\nSubject: Order {number}\n"
        yield f'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/plain\n\n{words(number)}\n'
        yield f"--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n{PICTURE}" * (number % 5 == 0)
        yield "--b--\n\n"


def evernote(count: int) -> Iterator[str]:
    for number in range(count):
        yield f"<note><title>Order {number}</title><content><![CDATA[<div>{words(number)}</div>]]></content></note>\n"


def conversations(count: int) -> Iterator[str]:
    said = ({"name": f"Order {n}", "chat_messages": [{"sender": "human", "text": words(n)}]} for n in range(count))
    yield json.dumps(list(said))


def chat(count: int) -> Iterator[str]:
    for number in range(count):
        yield f"{date(2010, 1, 1) + timedelta(number // 5):%d/%m/%Y}, 18:04 - Ana: {words(number)}\n"


def main() -> None:
    kinds = {"a.mbox": mailbox, "a.enex": evernote, "conversations.json": conversations, "WhatsApp.txt": chat}
    for name, pieces in kinds.items():
        figures = []
        for count in (500, 5000):
            with tempfile.TemporaryDirectory() as scratch:
                with (file := Path(scratch, name)).open("w", encoding="utf-8") as opened:
                    opened.writelines(pieces(count))
                printed = subprocess.run([sys.executable, "-c", READ, file], capture_output=True, check=True).stdout
                figures.append([file.stat().st_size / 1e6, *map(float, printed.split())])
        (_, _, seconds, memory), (size, passages, more_seconds, more_memory) = figures
        print(
            f"{name}: {size:.0f} MB, {passages:.0f} passages in {more_seconds:.1f} s and {more_memory:.0f} MB;", end=" "
        )
        print(f"{more_seconds / seconds:.1f} and {more_memory / memory:.1f} times those of a tenth of it")


if __name__ == "__main__":
    main()
