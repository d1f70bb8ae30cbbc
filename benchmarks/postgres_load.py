"""Latency on Postgres: one client, then 16 at once, of two servers that have none of the files.

    SECOND_BRAIN_DATABASE_URL=... python benchmarks/postgres_load.py til/ [--passages 100000] [--seconds 30]

The vault is padded with growth.py's synthetic notes and vectors, and copied into a new space. Use a scratch
database, since that space is left in it.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from growth import invent_vectors, material_of, write_notes
from load import CLIENTS, ask_until
from measuring import BRAIN, QUESTIONS

from second_brain import Brain, Settings
from second_brain.deps import Parts

SERVERS = 2


def build_local_brain(vault: Path, scratch: Path, passages: int) -> None:
    seed_index, real, sentences = material_of(vault)
    shutil.copytree(seed_index, scratch / "home/index")
    (scratch / "more").mkdir()
    write_notes(scratch / "more", passages - len(real), sentences)
    with closing(Parts(Settings.load(scratch / "home"))) as parts:
        for root in (vault, scratch / "more"):
            parts.registry.add(root)
        parts.indexer.catch_up()
        invent_vectors(parts, real)


def show(name: str, milliseconds: list[float], more: str = "") -> None:
    median, p95 = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    print(f"{name}: {len(milliseconds)} questions, median {median:.0f} ms, p95 {p95:.0f} ms{more}", flush=True)


def time_searches(home: Path) -> None:
    """`fast` uses no reranker, so it is mostly the database's time."""
    with Brain(home) as brain:
        brain.search(QUESTIONS[-1], "fast")
        times = []
        for question in QUESTIONS[:40]:
            started = time.perf_counter()
            brain.search(question, "fast")
            times.append(1000 * (time.perf_counter() - started))
    show("search, fast, in process", times)


async def time_chats(name: str, urls: list[str], numbers: range, seconds: float) -> None:
    started = time.monotonic()
    asked = await asyncio.gather(*(ask_until(started + seconds, urls[n % len(urls)], n) for n in numbers))
    calls = [call for client in asked for call in client]
    rate, errors = len(calls) / (time.monotonic() - started), sum(not sound for *_, sound in calls)
    show(name, [1000 * spent for _, spent, _ in calls], f", {rate:.1f} a second, {errors} errors")


async def time_servers(urls: list[str], seconds: float) -> None:
    # The first question loads a server's models.
    await asyncio.gather(*(ask_until(time.monotonic() + 2, url, CLIENTS + 1 + at) for at, url in enumerate(urls)))
    await time_chats("chat, 1 client", urls, range(CLIENTS, CLIENTS + 1), max(seconds / 4, 3))
    await time_chats(f"chat, {CLIENTS} clients, {SERVERS} servers", urls, range(CLIENTS), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vault", type=lambda name: Path(name).resolve())
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    url = os.environ.pop("SECOND_BRAIN_DATABASE_URL", None) or parser.error("set SECOND_BRAIN_DATABASE_URL")
    random.seed(0)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        build_local_brain(arguments.vault, scratch, arguments.passages)
        os.environ.update(
            SECOND_BRAIN_DATABASE_URL=url, SECOND_BRAIN_SPACE=f"load-{uuid.uuid4().hex}", SECOND_BRAIN_MCP_TOKEN="load"
        )
        owner, started = stack.enter_context(Brain(scratch / "home")), time.monotonic()
        report = owner.copy()
        spent = time.monotonic() - started
        print(f"copied {report.passages:,} passages and {report.embedded:,} vectors in {spent:.0f} s", flush=True)
        time_searches(scratch / "reader")
        command, servers = [*BRAIN, "mcp", "--http", "--port", "0", "--json"], []
        for number in range(SERVERS):
            env = os.environ | {"SECOND_BRAIN_HOME": str(scratch / f"server-{number}")}
            servers.append(stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE)))
            stack.callback(servers[-1].terminate)
        asyncio.run(
            time_servers([json.loads(server.stdout.readline())["url"] for server in servers], arguments.seconds)
        )


if __name__ == "__main__":
    main()
