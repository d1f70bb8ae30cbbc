"""16 MCP clients ask at once for a minute, while another process syncs a stream of edits. Linux only.

python benchmarks/load.py VAULT
"""

import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from measuring import BRAIN, QUESTIONS
from workbench import load_set, parts_for

from second_brain import Brain

CLIENTS, SECONDS = 16, 60


async def ask_until(deadline: float, url: str, number: int) -> list[tuple[str, float, bool]]:
    """Each question, its seconds, and whether it came back without error in this client's session."""
    asked, session = [], f"client {number}"
    async with (
        httpx2.AsyncClient(headers={"Authorization": "Bearer load"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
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


async def sample_memory(pid: int) -> list[int]:
    samples = []
    for _ in range(6):
        await asyncio.sleep(SECONDS / 6)
        pages = int(Path(f"/proc/{pid}/statm").read_text(encoding="ascii").split()[1])
        samples.append(pages * os.sysconf("SC_PAGE_SIZE") // 1_000_000)
    return samples


async def main(vault: Path, scratch: Path) -> None:
    seed = parts_for(load_set(vault))
    seed.close()
    shutil.copytree(seed.index.folder, scratch / "home/index")
    os.environ.update(SECOND_BRAIN_HOME=str(scratch / "home"), SECOND_BRAIN_MCP_TOKEN="load")
    (edited := scratch / "edited").mkdir()
    with Brain() as brain:
        brain.add(vault, edited)
    with subprocess.Popen([*BRAIN, "mcp", "--http", "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
        try:
            url, deadline = json.loads(server.stdout.readline())["url"], time.monotonic() + SECONDS
            clients = (ask_until(deadline, url, number) for number in range(CLIENTS))
            memory, syncs, *asked = await asyncio.gather(
                sample_memory(server.pid), sync_until(deadline, edited), *clients
            )
        finally:
            server.terminate()
    with Brain() as brain:
        stored = [[turn.content for turn in brain.conversation(f"client {n}").turns[::2]] for n in range(CLIENTS)]
    calls = [call for client in asked for call in client]
    mixed = sum(turns != [query for query, _, _ in client] for turns, client in zip(stored, asked, strict=True))
    print(f"{len(calls)} questions and {syncs} syncs; median {statistics.median(s for _, s, _ in calls):.1f} s")
    print(f"errors: {sum(not sound for *_, sound in calls)}; mixed-up sessions: {mixed}; server MB: {memory}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(name).resolve()))
