"""Latency on Postgres: one client beside SQLite, then 16 at once of two servers, with where the CPU goes. Linux only.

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
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psycopg
from anyio.from_thread import start_blocking_portal
from growth import invent_vectors, material_of, write_notes
from load import CLIENTS, SERVE, ask_until, connected
from mcp import Client
from measuring import HERE, QUESTIONS, cpu_seconds

from second_brain import Brain, Settings
from second_brain.deps import Parts

SERVERS = 2


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    url: str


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


def compare(name: str, stores: dict[str, Callable[[str], object]], questions: list[str]) -> None:
    """The stores take turns at each question, so that other work on the machine slows both alike."""
    times = {store: [] for store in stores}
    for question in [QUESTIONS[-1], *questions]:
        for store, ask in stores.items():
            started = time.perf_counter()
            ask(question)
            times[store].append(1000 * (time.perf_counter() - started))
    for store, spent in times.items():
        ratio = statistics.median(spent[1:]) / statistics.median(times["SQLite"][1:])
        show(f"{name}, {store}", spent[1:], f", {ratio:.2f} times SQLite's median" * (store != "SQLite"))


def start_server(stack: ExitStack, env: dict[str, str]) -> Server:
    command = [sys.executable, HERE / "metered_server.py", *SERVE]
    process = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
    stack.callback(process.terminate)
    return Server(process, json.loads(process.stdout.readline())["url"])


def compare_chats(servers: dict[str, Server], questions: list[str]) -> None:
    def chat(client: Client, question: str) -> None:
        assert not portal.call(client.call_tool, "chat", {"query": question}).is_error

    with start_blocking_portal() as portal, ExitStack() as stack:
        opened = {store: portal.wrap_async_context_manager(connected(each.url)) for store, each in servers.items()}
        stores = {store: partial(chat, stack.enter_context(client)) for store, client in opened.items()}
        compare("chat, 1 client", stores, questions)


def cpu_so_far(database_url: str, servers: list[Server]) -> Counter[str]:
    """The database's is seen only if it runs on this machine."""
    with psycopg.connect(database_url) as db:
        rows = db.execute("SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()").fetchall()
        folders = [Path(f"/proc/{pid}") for (pid,) in rows]
    local = [folder for folder in folders if folder.exists() and (folder / "comm").read_bytes() == b"postgres\n"]
    seconds = Counter(database=sum(map(cpu_seconds, local)), clients=time.process_time())
    for server in servers:
        server.process.send_signal(signal.SIGUSR1)
        models, whole = map(float, server.process.stdout.readline().split())
        seconds.update({"models": models, "the rest of the servers": whole - models})
    return seconds


async def time_crowd(database_url: str, servers: list[Server], seconds: float) -> None:
    # The first questions load a server's models.
    await asyncio.gather(*(ask_until(time.monotonic() + 2, each.url, CLIENTS + n) for n, each in enumerate(servers)))
    before, started = cpu_so_far(database_url, servers), time.monotonic()
    asked = await asyncio.gather(*(ask_until(started + seconds, servers[n % SERVERS].url, n) for n in range(CLIENTS)))
    calls = [call for client in asked for call in client]
    rate, errors = len(calls) / (time.monotonic() - started), sum(not sound for *_, sound in calls)
    name = f"chat within a conversation, {CLIENTS} clients, {SERVERS} servers"
    show(name, [1000 * spent for _, spent, _ in calls], f", {rate:.1f} a second, {errors} errors")
    used = cpu_so_far(database_url, servers) - before
    for part, spent in used.most_common():
        print(f"  CPU of {part}: {1000 * spent / len(calls):.0f} ms a question, {spent / used.total():.0%}")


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
        os.environ["SECOND_BRAIN_MCP_TOKEN"] = "load"
        local = stack.enter_context(Brain(scratch / "home"))
        local_server = start_server(stack, os.environ | {"SECOND_BRAIN_HOME": str(scratch / "home")})
        os.environ.update(SECOND_BRAIN_DATABASE_URL=url, SECOND_BRAIN_SPACE=f"load-{uuid.uuid4().hex}")
        owner, started = stack.enter_context(Brain(scratch / "home")), time.monotonic()
        report = owner.copy()
        spent = time.monotonic() - started
        print(f"copied {report.passages:,} passages and {report.embedded:,} vectors in {spent:.0f} s", flush=True)
        local.watch()
        brains = {"SQLite": local, "Postgres": stack.enter_context(Brain(scratch / "reader"))}
        searches = {store: partial(brain.search, mode="fast") for store, brain in brains.items()}
        compare("search, fast, in process", searches, QUESTIONS[:40])
        homes = [scratch / f"server-{number}" for number in range(SERVERS)]
        servers = [start_server(stack, os.environ | {"SECOND_BRAIN_HOME": str(home)}) for home in homes]
        compare_chats({"SQLite": local_server, "Postgres": servers[0]}, QUESTIONS[:40])
        asyncio.run(time_crowd(url, servers, arguments.seconds))


if __name__ == "__main__":
    main()
