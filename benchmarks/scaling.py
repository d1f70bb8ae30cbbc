"""The CPU time of every command at a usual size and at ten times that. POSIX only.

    python benchmarks/scaling.py [CASE...]

Commands run in this process, after a small round that loads the libraries, so that starting Python hides nothing. No
local model is used, and the chat model is a stand-in. The case `postgres` needs SECOND_BRAIN_DATABASE_URL: use a
scratch database, since its spaces are left there. The database's own time is not counted.
"""

import gc
import io
import json
import logging
import os
import random
import resource
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, timedelta
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

from fastapi.testclient import TestClient
from measuring import HERE

from second_brain import Brain
from second_brain.cli import app
from second_brain.mcp_server import MCPServer
from second_brain.web.app import create_app

sys.path.insert(0, str(HERE.parent))
from tests.stand_ins.chat_server import ChatServer
from tests.stand_ins.council_script import CLEAR, NOTE, Script
from tests.tasks.running.steps import each, plan, ran, save

# A command whose job is ten times larger gives about 10, and a quadratic one up to 100.
STEEPEST = 15
WORDS = ["".join(letters) for letters in product("bdfgklmnpr", "aeiou", "lmnprstvz", "aeiou", "bdk")]
QUESTION = "When does the lease end?"
DATABASE = os.environ.get("SECOND_BRAIN_DATABASE_URL")
Timed = Iterator[tuple[str, Callable[[], object]]]
"""What to time, by name. Whatever a case does between two of them is not timed."""


def brain(*arguments: object, typed: str = "") -> str:
    out, err = io.StringIO(), io.StringIO()
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), "utf-8")),
    ):
        status = app.run(list(map(str, arguments)))
    if status:
        sys.exit(f"brain {arguments[0]} failed: {err.getvalue() or out.getvalue()[-1000:]}")
    return out.getvalue()


def command(name: str, *arguments: object, typed: str = "") -> tuple[str, Callable[[], object]]:
    """The name is the command's first words."""
    return name, partial(brain, *name.split(), *arguments, typed=typed)


def over_mcp(tool: str, *arguments: object) -> tuple[str, Callable[[], object]]:
    def call() -> None:
        server = MCPServer()
        with server.brain:
            getattr(server, tool)(*arguments)

    return f"mcp: {tool}", call


def over_web(route: str) -> Timed:
    page = create_app()
    with Brain() as page.state.brain, TestClient(page) as client:
        page.state.fixed_folders = False
        yield f"web: {route}", lambda: client.get(f"/api/{route}").raise_for_status()


def write(name: str, text: str) -> None:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def day(number: int) -> date:
    return date.today() - timedelta(number % 1000)


def sentence(number: int) -> str:
    return f"We talked about the {' and the '.join(random.Random(number).sample(WORDS, 3))} before the meeting ended."


def write_vault(size: int) -> None:
    write("vault/Flat.md", "# Flat\n\nThe lease ends on 31 March 2027.\n")
    write("vault/Billing.md", NOTE)
    for n in range(size):
        front = f"---\ntags: [{WORDS[n % 30]}]\ndate: {day(n)}\nrating: {n % 5}\nprivate: {n % 10 == 0}\n---\n"
        write(f"vault/Note {n}.md", f"{front}{sentence(n)} See [[Flat]] and [[Note {n + 1}]].\n\n- [ ] Call back\n")


def notes(size: int) -> Timed:
    write_vault(size)
    yield command("ask --notes vault", QUESTION)
    yield command("add", "vault")
    yield command("sync")
    yield command("status")
    yield command("doctor")
    yield command("ask", QUESTION)
    yield command("search", "meeting", "--sort", "date")
    yield command("related", "Flat")
    yield command("query")
    yield command("tasks")
    yield command("remember", "The boiler was serviced today.")
    yield command("council", CLEAR, "--no-questions")
    yield over_mcp("chat", QUESTION)
    yield from over_web("filters")
    Path("vault").joinpath("moved").mkdir()
    for file in list(Path("vault").glob("*.md")):
        file.rename(Path("vault/moved", file.name))
    yield "sync, all moved", partial(brain, "sync")
    yield command("forget", "vault")


def paths(size: int) -> Timed:
    for n in range(size):
        write(f"folder {n}/Note.md", sentence(n))
    yield command("add", *(f"folder {n}" for n in range(size)))
    yield command("sync")
    yield command("status")
    yield command("ask", "What did we talk about?")
    yield command("query", "SELECT folder FROM notes")
    for n in range(1, size):
        Path(f"folder {n}").rename(f"away {n}")
    yield "ask, all but one missing", partial(brain, "ask", "What did we talk about?")


def one_file(name: str, head: str, line: Callable[[int], str], size: int, question: str) -> Timed:
    write(f"vault/{name}", head + "\n".join(map(line, range(size))))
    yield command("add", "vault")
    yield command("ask", question)


def tasks(size: int) -> Timed:
    yield from one_file("Tasks.md", "", lambda n: f"- [ ] Task number {n} 📅 {day(n)}", size, "What is overdue?")
    yield command("tasks")


def rows(size: int) -> Timed:
    def row(n: int) -> str:
        return f"{day(n)},Shop {n // 5},{('petrol', 'books')[n % 2]},{n % 90}.50"

    yield from one_file("spending.csv", "date,payee,category,amount\n", row, size, "How much did I spend on petrol?")
    yield command("query", "SELECT payee, sum(amount) FROM spending GROUP BY 1")


def tables(size: int) -> Timed:
    def table(n: int) -> str:
        return f"## Trip {n}\n\n| {WORDS[n]} | cost |\n|---|---|\n| hotel | {n} |\n| train | 20 |\n"

    yield from one_file("Trips.md", "", table, size, "What is the total cost of hotels?")
    yield command("query")


def tags_and_links(size: int) -> Timed:
    def entry(n: int) -> str:
        return f"## Day {n}\n\n{sentence(n)} #{WORDS[n]} [[Page {n}]]\n"

    yield from one_file("Journal.md", "", entry, size, "How many notes have a tag?")
    yield command("related", "Journal")
    yield over_mcp("read_note", "Journal")


def speakers(size: int) -> Timed:
    def turn(n: int) -> str:
        return f"{WORDS[n // 2].title()}: {sentence(n)}"

    yield from one_file("Call.md", "", turn, 2 * size, f"What did {WORDS[0].title()} say about the meeting?")


def questions(size: int) -> Timed:
    write_vault(10)
    brain("add", "vault")
    write("set.txt", "".join(f"When does lease {n} end? | Flat\n" for n in range(size)))
    yield command("eval", "set.txt")
    yield command("chat", typed=f"{QUESTION}\n" * size)


def fill_history(conversations: int, exchanges: int) -> list[str]:
    """With copies of one real exchange."""
    with Brain() as opened:
        turns = opened.conversation(opened.chat(QUESTION).session_id).turns
        ids = [str(uuid.uuid4()) for _ in range(conversations)]
        for session_id in ids:
            opened._parts.stores.conversations.add_exchange(session_id, turns * exchanges)
    return ids


def history(ids: list[str]) -> Timed:
    yield command("history")
    yield command("history show", ids[0])
    yield from over_web("history?search=lease")
    yield command("history delete", *(whole[:13] for whole in ids[::2]))
    yield command("history delete --all")


def conversations(size: int) -> Timed:
    write_vault(10)
    brain("add", "vault")
    ids = fill_history(size, 1)
    yield command("ask --continue", QUESTION)
    yield command("doctor")
    yield from history(ids)


def turns(size: int) -> Timed:
    write_vault(10)
    brain("add", "vault")
    [session_id] = fill_history(1, size // 2)
    yield command("ask --continue", QUESTION)
    yield command("history show", session_id)


def councils(size: int) -> Timed:
    write_vault(10)
    brain("add", "vault")
    with Brain() as opened:
        first, journal = opened.council(CLEAR, interactive=False).session_id, opened._parts.journal
        ids = [str(uuid.uuid4()) for _ in range(size)]
        for copy, (sequence, body) in product(ids, enumerate(journal.read(first, "council"), 1)):
            journal.append(copy, "council", CLEAR, sequence, body.replace(first, copy))
    yield command("council", CLEAR, "--no-questions")
    yield command("doctor")
    yield from history(ids)


def cycles(size: int) -> Timed:
    write_vault(10)
    brain("add", "vault")
    restless = Script({"Senior Architect": ["against", "conditional"]})
    with (
        ChatServer("anthropic", restless) as server,
        patch.dict(os.environ, server.environment, SECOND_BRAIN_COUNCIL_CYCLES=str(size)),
    ):
        yield command("council", CLEAR, "--no-questions", "--persona", "Senior Architect", "--persona", "Tech Lead")


def runs(size: int) -> Timed:
    small = plan(save("first", "a.txt"), save("second", "b.txt"))
    with Brain() as opened:
        ids = [ran(opened, small).run_id for _ in range(size)]
    write("plan.json", json.dumps(small))
    yield command("run", "plan.json", "--yes")
    yield command("doctor")
    yield from history(ids)


def steps(size: int) -> Timed:
    chain = plan(*(save(f"s{n}", f"{n}.txt", after=[f"s{n - 1}"] if n else []) for n in range(size)))
    write("chain.json", json.dumps(chain))
    write("wide.json", json.dumps(plan(*(save(f"s{n}", f"{n}.txt") for n in range(size)))))
    write("items.json", json.dumps(plan(each(list(range(size)), save("s", "${item}.txt", pattern="*.txt")))))
    with ChatServer("anthropic", lambda _: chain) as server, patch.dict(os.environ, server.environment):
        yield command("plan", "Write the files", "--max-steps", size)
    for shape in ("items", "wide", "chain"):
        yield command(f"run {shape}.json", "--yes")
    yield command("history show", json.loads(brain("history", "--json"))[0]["id"])


def postgres(size: int) -> Timed:
    write_vault(size)
    brain("add", "vault")
    ids = fill_history(size, 1)
    with patch.dict(os.environ, SECOND_BRAIN_DATABASE_URL=DATABASE, SECOND_BRAIN_SPACE=uuid.uuid4().hex):
        yield command("copy")
        yield command("sync")
        yield command("ask", QUESTION)
        yield from history(ids)
        yield command("forget", "vault")


USUAL = {
    **{notes: 200, paths: 60, tasks: 500, rows: 2000, tables: 50, tags_and_links: 200, speakers: 200, questions: 10},
    **{conversations: 300, turns: 100, councils: 30, cycles: 2, runs: 20, steps: 30},
    **({postgres: 100} if DATABASE else {}),
}


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measured(case: Callable[[int], Timed], size: int) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["SECOND_BRAIN_HOME"] = str(Path(folder, "home"))
        for name, work in case(size):
            gc.collect()
            started = cpu_seconds()
            work()
            seconds[name] = cpu_seconds() - started
        os.chdir(HERE)
    return seconds


def main() -> None:
    cases = {case.__name__: case for case in USUAL}
    if unknown := set(sys.argv[1:]) - cases.keys():
        sys.exit(f"There is no case {min(unknown)}. Choose among {', '.join(cases)}.")
    for name in [name for name in os.environ if name.startswith("SECOND_BRAIN_")]:
        del os.environ[name]  # A model that the person has configured must not be called.
    os.environ.update({f"SECOND_BRAIN_{model}": "none" for model in ("EMBEDDER", "RERANKER", "READER")})
    app.prepare()
    logging.disable(logging.WARNING)
    steep = []
    with ChatServer("anthropic", Script()) as server:
        os.environ.update(server.environment, SECOND_BRAIN_BACKGROUND="false", SECOND_BRAIN_MODEL_QUERIES="false")
        for title in sys.argv[1:] or cases:
            size = USUAL[cases[title]]
            measured(cases[title], 2)
            gc.freeze()
            usual, large = measured(cases[title], size), measured(cases[title], 10 * size)
            print(f"\n{title.replace('_', ' ')}: {size:,} and {10 * size:,}")
            for name, seconds in usual.items():
                print(f"  {name:28}{seconds:7.3f} s{large[name]:8.3f} s{large[name] / seconds:7.1f}×", flush=True)
            steep += [f"{name} ({title})" for name in usual if large[name] > STEEPEST * usual[name]]
    print(f"\n{cpu_seconds():.0f} s of CPU in all")
    if steep:
        sys.exit(f"Over {STEEPEST}×: {', '.join(steep)}")


if __name__ == "__main__":
    main()
