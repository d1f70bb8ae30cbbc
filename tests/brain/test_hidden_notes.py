"""Whatever a limited caller does, it sees the same whether the hidden notes exist or not."""

import json
import os
import random
import re
import shutil
import uuid
from datetime import datetime

import anyio
import pytest

from second_brain import Brain, BrainError, MCPServer, NotFoundError
from second_brain.mcp_server.protocol import build_server
from second_brain.recall import inquiry
from tests.stand_ins.council_script import Script
from tests.stand_ins.plans import step, writing

PEOPLE = ["Ada", "Bram", "Cleo", "Dev"]
THINGS = "boiler lease bicycle piano garden passport invoice kettle".split()
PLACES = ["Leeds", "Porto", "Ghent"]
SECRETS = {"Zorblatt": "zorblat", "Quenwick": "qunewick", "Harvanox": "harvanoxx"}
LONG_AGO = datetime(2026, 1, 1).timestamp()
NOW = datetime(2026, 6, 10)
# Ids and clock readings differ between any two runs.
VOLATILE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.+Z]+|\"(fingerprint|correlation_id)\": \"[^\"]*\""
    r"|\"timings\": \{[^}]*\}|world-\w+"
)


def sentence(dice, places):
    person, thing, place = dice.choice(PEOPLE), dice.choice(THINGS), dice.choice(places)
    return dice.choice(
        [
            f"{person} paid £{dice.randint(5, 900)} for the {thing} at {place}.",
            f"The {thing} is kept at {place}, says [[{person}]].",
            f"{person} is interviewing at {place} about the {thing}. " + "It went on and on. " * dice.randint(0, 4),
        ]
    )


def vault(dice, folder, count, places, year, head=""):
    names = [*PEOPLE, *places, *(f"{year}-06-{day:02}" for day in range(1, 30))]
    return {
        f"{folder}/{name}.md": head
        + "\n".join(f"## {dice.choice(THINGS)}\n\n{sentence(dice, places)}\n" for _ in range(dice.randint(1, 3)))
        for name in dice.sample(names, count)
    }


def facts(dice, folder, places, currency, head=""):
    """Seen or hidden, they have the same file name, header and key, so that names and types could be swayed."""
    rows = "".join(f"| {day}/02/2026 | {dice.choice(places)} | {currency}{dice.randint(5, 900)} |\n" for day in (1, 2))
    if folder == "diary":
        rows += "| 25/02/2026 | Zorblatt | unpaid |\n"
    text = f"{head}# Costs\n\nbudget:: {currency}40\n\n- [ ] Visit [[{places[0]}]] #{places[1]}\n\n"
    return {f"{folder}/Costs.md": f"{text}| Day | Place | Cost |\n|---|---|---|\n{rows}"}


def hidden_files(dice, head):
    files = vault(dice, "diary", 24, list(SECRETS), 2019, head) | facts(dice, "diary", list(SECRETS), "€", head)
    return files | {
        "diary/2026-06-09.md": f"{head}I resigned over the boiler, which cost £1. See [[Ada]].",
        "diary/Mood.md": f"{head}mood:: low\n\nAda paid for the boiler and the piano.",
        "diary/Tagebuch.md": f"{head}Die Miete ist nicht bezahlt und der Vermieter hat mit dem Anwalt gesprochen.",
        "diary/Affair (conflicted copy).md": f"{head}Never indexed, and its name tells enough.",
    }


def what_is_seen(server, notes, dice):
    """Each tool's results and refusals, by the tool's name."""
    seen = {}

    def call(tool, *arguments, owner=server, **options):
        try:
            result = getattr(owner, tool)(*arguments, **options)
        except BrainError as error:
            result = {"error": str(error)}
        text = json.dumps(result, default=lambda model: model.model_dump(mode="json"), indent=1)
        seen.setdefault(tool, []).append(VOLATILE.sub("…", text))
        return result

    thing, person = dice.choice(THINGS), dice.choice(PEOPLE)
    questions = [
        *SECRETS.values(),
        *(f"Who is interviewing at {secret}?" for secret in SECRETS),
        f"What did {person} pay for the {thing}?",
        f"Where was the {thing} kept in March 2019?",
        "What did I write yesterday?",
        "Wer hat die Miete bezahlt?",
        *dice.sample(THINGS, 3),
    ]
    for question in questions:
        call("recall_search", question, "fast", 100, now=NOW)
    session = None
    for question in [questions[0], questions[6], "And where is it kept?"]:
        session = call("chat", question, session, now=NOW)["session_id"]
    call("chat", f"Who paid for the {thing}?", mode="fast", filters={"folder": "diary"})
    for name in [*PEOPLE, *SECRETS, str(notes / "diary" / "2026-06-09.md")]:
        call("read_note", name)
        call("related", name, 20, owner=server.brain)
    for filters in [{"exact": "Zorblatt"}, {"without": [thing], "sort": "date"}, {"where": ["mood=low"]}]:
        call("recall_search", f"Who paid for the {thing}?", "fast", filters=filters, now=NOW)
    assert call("query_notes")["rows"][-1]["name"] == "costs"
    for table in "notes properties tags links tasks tables costs all_costs diary_cost".split():
        call("query_notes", f"SELECT * FROM {table}")
    call("tasks", owner=server.brain)
    call("status")
    call("council_personas")
    call("council_consult", f"Should we sell the {thing} at Zorblatt?")
    call("council_discuss", f"Should {person} keep the {thing}?")
    call("plan_task", f"List what was paid for the {thing} at Quenwick")
    plan = {"steps": [step("look", "research", query="zorblat")]}
    run = call("run_plan", plan, "Look it up")
    call("run_status", run["run_id"], wait_seconds=0)
    call("remember", "The ladder is in the shed.", "Zorblatt")
    call("history", owner=server.brain)
    return seen


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
@pytest.mark.parametrize("hiding", ["private", "exclude", "include"])
def test_a_limited_caller_sees_the_same_whether_hidden_notes_exist_or_not(
    store, hiding, notes, write, tmp_path, request, monkeypatch
):
    if store == "postgres":
        request.getfixturevalue("postgres")
    monkeypatch.setenv("SECOND_BRAIN_RUN_PLANS", "true")
    # Smaller than these vaults, so that what is cut off on the way counts too.
    monkeypatch.setattr("second_brain.index.sqlite.vectors.SHORTEST_SHORTLIST", 1)
    monkeypatch.setattr("second_brain.index.sqlite.vectors.FINALISTS", 1)
    monkeypatch.setitem(inquiry._POOL, "fast", 3)
    seed = os.environ.get("PRIVACY_SEED", "") + store + hiding
    dice = random.Random(seed)
    visible = vault(dice, "open", 16, PLACES, 2026) | facts(dice, "open", PLACES, "£")
    hidden = hidden_files(dice, "---\nprivate: true\n---\n" * (hiding == "private"))
    limits = {"private": {}, "exclude": {"exclude": [notes / "diary"]}, "include": {"include": [notes / "open"]}}
    worlds = []
    for name, files in {"with": visible | hidden, "without": visible}.items():
        shutil.rmtree(notes)
        (notes / "diary").mkdir(parents=True)
        for path, text in files.items():
            os.utime(write(path, text), (LONG_AGO, LONG_AGO))
        monkeypatch.setenv("SECOND_BRAIN_SPACE", uuid.uuid4().hex)
        with Brain(home := tmp_path / f"world-{name}") as owner:
            owner.add(notes)
            if name == "with":
                assert "Zorblatt" in owner.chat("zorblat", mode="fast").sources[0].text
                council = owner.council("Was I right to resign over the boiler?", host=True, interactive=False)
                assert str(notes / "diary/2026-06-09.md") in owner.council_session(council.session_id).quoted_paths()
                owner.propose_run(writing(), goal="Resign for Zorblatt")
        server = MCPServer(home, **limits[hiding])
        with server.brain:
            worlds.append(what_is_seen(server, notes, random.Random(seed)))
            tools = {tool.name for tool in anyio.run(build_server(server).list_tools)}
    assert tools <= worlds[0].keys(), "Every tool has to be called here."
    for tool, results in worlds[0].items():
        for with_hidden, without in zip(results, worlds[1][tool], strict=True):
            assert with_hidden == without, tool


@pytest.mark.usefixtures("keywords_only")
def test_the_start_of_an_id_tells_nothing_of_runs_out_of_sight(brain, monkeypatch):
    ids = iter(f"aaaaaaaa-0000-0000-0000-{number:012}" for number in range(100))
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(next(ids)))
    for _ in range(2):
        brain.propose_run(writing(), goal="Resign")
    with Brain(private=False) as agent:
        with pytest.raises(NotFoundError, match="There is no run 'aaaa'"):
            agent.run_status("aaaa")
        own = agent.propose_run(writing())
        assert agent.run_status("aaaa").run_id == own.run_id


@pytest.mark.usefixtures("keywords_only")
def test_a_saved_private_note_does_not_take_a_name_that_an_agent_could_try(brain, notes, write, openai_server):
    openai_server.respond = Script()
    write("Job.md", "---\nprivate: true\n---\nI may resign from the job.")
    brain.add(notes)
    saved = brain.save_council(brain.council("Should I resign from the job?", interactive=False).session_id)
    with Brain(private=False) as agent:
        assert agent.remember("Guessing.", saved.title).path.endswith("Should I resign from the job.md")


@pytest.mark.usefixtures("keywords_only")
def test_a_private_note_that_was_added_by_itself_is_not_listed_as_a_folder(brain, write):
    brain.add(write("Affair.md", "---\nprivate: true\n---\nNobody knows."))
    with Brain(private=False) as agent:
        assert agent.status().folders == []
