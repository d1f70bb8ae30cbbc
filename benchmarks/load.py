"""16 MCP clients ask at once for a minute, while another process syncs a stream of edits. Linux only.

    python benchmarks/load.py VAULT [--questions 10000]

With `--questions`, nothing is edited, and the server's memory is shown after each tenth of them.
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
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from itertools import count
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from measuring import BRAIN, QUESTIONS
from workbench import load_set, parts_for

from second_brain import Brain

CLIENTS, SECONDS = 16, 60
TURNS, RERANKED_EVERY = 5, 20
SERVE = ["mcp", "--http", "--port", "0", "--json"]


@asynccontextmanager
async def connected(url: str) -> AsyncIterator[Client]:
    async with (
        httpx2.AsyncClient(headers={"Authorization": "Bearer load"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def ask_until(deadline: float, url: str, number: int) -> list[tuple[str, float, bool]]:
    """Each question, its seconds, and whether it came back without error in this client's session."""
    asked, session = [], f"client {number}"
    async with connected(url) as client:
        while (started := time.monotonic()) < deadline:
            query = QUESTIONS[(7 * number + len(asked)) % len(QUESTIONS)]
            result = await client.call_tool("chat", {"query": query, "session_id": session})
            sound = not result.is_error and result.structured_content["session_id"] == session
            asked.append((query, time.monotonic() - started, sound and not result.structured_content["unreachable"]))
    return asked


async def sync_until(deadline: float, folder: Path) -> int:
    for round_ in count():
        if time.monotonic() > deadline:
            return round_
        for number in range(20):
            (folder / f"{number}.md").write_text(f"Round {round_}: {QUESTIONS[number]}", encoding="utf-8")
        process = await asyncio.create_subprocess_exec(*BRAIN, "sync", stdout=subprocess.DEVNULL)
        assert await process.wait() == 0


def megabytes_of(pid: int) -> int:
    pages = int(Path(f"/proc/{pid}/statm").read_text(encoding="ascii").split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 1_000_000


async def sample_memory(pid: int) -> list[int]:
    samples = []
    for _ in range(6):
        await asyncio.sleep(SECONDS / 6)
        samples.append(megabytes_of(pid))
    return samples


async def ask_while_syncing(url: str, pid: int, edited: Path) -> None:
    deadline = time.monotonic() + SECONDS
    clients = (ask_until(deadline, url, number) for number in range(CLIENTS))
    memory, syncs, *asked = await asyncio.gather(sample_memory(pid), sync_until(deadline, edited), *clients)
    with Brain() as brain:
        stored = [[turn.content for turn in brain.conversation(f"client {n}").turns[::2]] for n in range(CLIENTS)]
    calls = [call for client in asked for call in client]
    mixed = sum(turns != [query for query, _, _ in client] for turns, client in zip(stored, asked, strict=True))
    print(f"{len(calls)} questions and {syncs} syncs; median {statistics.median(s for _, s, _ in calls):.1f} s")
    print(f"errors: {sum(not sound for *_, sound in calls)}; mixed-up sessions: {mixed}; server MB: {memory}")


async def ask_many(url: str, pid: int, vault: Path, total: int) -> None:
    """The names of the vault's notes are asked too, so that the caches keep meeting new words."""
    queries = [*QUESTIONS, *(note.stem.replace("-", " ") for note in sorted(vault.rglob("*.md")))]
    random.Random(0).shuffle(queries)
    numbers, errors = iter(range(1, total + 1)), []

    async def ask(name: int) -> None:
        async with connected(url) as client:
            for turn, number in enumerate(numbers):
                query, session = queries[number % len(queries)], f"{name} {turn // TURNS}"
                mode = "fast" if number % RERANKED_EVERY else "conversation"
                result = await client.call_tool("chat", {"query": query, "session_id": session, "mode": mode})
                errors.append(result.is_error)
                if len(errors) % max(total // 10, 1) == 0:
                    print(f"{len(errors):9,} {megabytes_of(pid):10} {sum(errors):7}", flush=True)

    print("questions  server MB  errors")
    await asyncio.gather(*map(ask, range(CLIENTS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vault", type=lambda name: Path(name).resolve())
    parser.add_argument("--questions", type=int, help="ask this many, mostly in fast mode, and show the memory")
    arguments = parser.parse_args()
    seed = parts_for(load_set(arguments.vault))
    seed.close()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        shutil.copytree(seed.index.folder, scratch / "home/index")
        os.environ.update(SECOND_BRAIN_HOME=str(scratch / "home"), SECOND_BRAIN_MCP_TOKEN="load")
        (edited := scratch / "edited").mkdir()
        with Brain() as brain:
            brain.add(arguments.vault, edited)
        server = stack.enter_context(subprocess.Popen([*BRAIN, *SERVE], stdout=subprocess.PIPE))
        stack.callback(server.terminate)
        url = json.loads(server.stdout.readline())["url"]
        if arguments.questions:
            asyncio.run(ask_many(url, server.pid, arguments.vault, arguments.questions))
        else:
            asyncio.run(ask_while_syncing(url, server.pid, edited))


if __name__ == "__main__":
    main()
