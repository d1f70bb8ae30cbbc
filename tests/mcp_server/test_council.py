"""The council as an MCP host drives it, with the host's own model or a configured one."""

import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from second_brain import CouncilRequest
from tests.forked import BRAIN
from tests.stand_ins.council_script import NO_PREPARATION

pytestmark = pytest.mark.usefixtures("keywords_only")
VAGUE = "Should we move billing off the monolith?"
SEATED = ["Senior Architect", "Financial Officer"]
VIEW = {"argument": "Nobody is free to do it.", "position": "Stay for now.", "stance": "against"}
CONCLUSION = {"recommendation": "Keep it where it is.", "agreeing": ["A", "B"], "next_steps": ["Time the run."]}
# On a busy machine, loading the model's libraries can take all the time that a call waits for its council.
PATIENT_SERVER = f"from second_brain.mcp_server import council_tools; council_tools._SECONDS_TO_WAIT = 110; {BRAIN}"


@pytest.fixture
def host(write, notes, in_process):
    write("Billing.md", "# Billing monolith\n\nTo move billing off the monolith takes two engineers for six months.")
    return in_process(notes=notes)


def turns_for(reply, **changes):
    return [
        {"brief": brief["id"], **(CONCLUSION if brief["persona"] == "Chair" else VIEW), **changes}
        for brief in reply["briefs"]
    ]


def go_on(host, reply, **move):
    return host.call("council_discuss", session_id=reply["session_id"], expected_sequence=reply["sequence"], **move)


def debating(host, **options):
    return host.call("council_discuss", request=VAGUE, personas=SEATED, interactive=False, **options)


def finish(host, reply):
    while reply["status"] == "awaiting_turns":
        reply = go_on(host, reply, turns=turns_for(reply))
    return reply


def speak(request):
    if "questions" in request.schema["properties"]:
        return NO_PREPARATION
    return CONCLUSION if "recommendation" in request.schema["properties"] else VIEW


def test_a_host_goes_from_a_vague_request_through_questions_and_a_debate_to_a_revisit(host):
    first = host.call("council_discuss", request=VAGUE, personas=SEATED)
    assert (first["schema_version"], first["status"], first["personas"]) == ("v1", "clarifying", SEATED)
    assert first["question"]["text"] in first["display_markdown"]
    second = go_on(host, first, answer="Deploys keep breaking invoices")
    drafting = go_on(host, second, skip="all")
    assert [brief["persona"] for brief in drafting["briefs"]] == SEATED
    assert "Deploys keep breaking invoices" in drafting["shared_brief"]

    cited = {"argument": "It is dear [1].", "citations": [{"source": 1, "quote": "two engineers for six months"}]}
    replying = go_on(host, drafting, turns=turns_for(drafting, **cited))
    assert "**Financial Officer** (against): Stay for now." in replying["display_markdown"]
    assert "Billing.md:3: “two engineers for six months”" in replying["display_markdown"]
    done = finish(host, replying)
    assert (done["status"], done["stop_reason"], done["metadata"]["driver"]) == ("complete", "unanimous", "host")
    assert done["final_answer"]["agreeing"] == SEATED
    assert "not independent" in done["display_markdown"]

    again = go_on(host, done, revisit=second["question"]["id"], answer="A managed service")
    assert (again["status"], again["exchanges"], again["final_answer"]) == ("awaiting_turns", [], None)
    assert "A managed service" in again["shared_brief"]


def test_a_consultation_asks_nothing_and_takes_one_pass(host):
    reply = host.call("council_consult", request=VAGUE, personas=SEATED, context="Hiring is frozen.")
    assert "Hiring is frozen." in reply["shared_brief"]
    done = finish(host, reply)
    assert (done["stop_reason"], len(done["exchanges"])) == ("one_pass", 2)


def test_the_administrator_can_make_every_discussion_a_consultation(in_process, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_COUNCIL_INTERACTIVE", "false")
    host = in_process()
    assert finish(host, host.call("council_discuss", request=VAGUE, extended=True))["stop_reason"] == "one_pass"


def test_a_host_cannot_raise_the_ceiling(in_process, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_COUNCIL_CYCLES", "2")
    host = in_process()
    reply = debating(host, cycles=50)
    reply = go_on(host, reply, turns=turns_for(reply))
    reply = go_on(host, reply, turns=turns_for(reply, stance="undecided", change_reason="Doubt."), extended=True)
    assert (reply["stop_reason"], [brief["persona"] for brief in reply["briefs"]]) == ("ceiling", ["Chair"])


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"stance": "maybe"}, "stance: Input should be 'for', 'against', 'conditional' or 'undecided'"),
        ({"position": " "}, "position: String should have at least 1 character"),
        ({"brief": "architect"}, "brief 'architect' is unknown or given twice; set `brief` to one of"),
        ({"citations": [{"source": 1, "quote": "three engineers"}]}, "is not in passage 1; copy its words exactly"),
        ({"citations": [{"source": 9, "quote": "two engineers"}]}, "is not in passage 9"),
        ({"argument": "It is dear [1]."}, "[1] is in the text, so citations needs a quote from it"),
    ],
)
def test_a_malformed_turn_is_told_how_to_mend_it_and_nothing_is_recorded(fault, advice, host):
    reply = debating(host)
    good, other = turns_for(reply)
    assert advice in host.error("council_discuss", session_id=reply["session_id"], turns=[good, other | fault])
    assert len(go_on(host, reply, turns=[good, other])["exchanges"]) == 2


def test_a_missing_turn_and_an_unexplained_change_are_named_together(host):
    reply = debating(host)
    reply = go_on(host, reply, turns=turns_for(reply))
    error = host.error("council_discuss", session_id=reply["session_id"], turns=turns_for(reply, stance="for")[:1])
    assert "change_reason must say what moved it" in error
    assert "(Financial Officer) has no turn" in error


def test_turns_that_a_host_sends_as_json_text_are_taken(host):
    reply = debating(host)
    assert len(go_on(host, reply, turns=json.dumps(turns_for(reply)))["exchanges"]) == 2


def test_a_repeated_call_repeats_no_turn(host):
    asked = host.call("council_discuss", request=VAGUE, personas=SEATED)
    once, twice = go_on(host, asked, skip=True), go_on(host, asked, skip=True)
    assert (twice["sequence"], twice["question"]) == (once["sequence"], once["question"])

    reply = go_on(host, once, skip="all")
    once, twice = [
        host.call("council_discuss", session_id=reply["session_id"], turns=turns_for(reply)) for _ in range(2)
    ]
    assert (twice["exchanges"], twice["briefs"]) == (once["exchanges"], once["briefs"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "request is empty"),
        ({"request": "x" * 4001}, "at most 4000 characters"),
        ({"answer": "Yes"}, "session_id is needed"),
        ({"session_id": "lost"}, "There is no council 'lost'"),
        ({"session_id": "lost", "answer": "Yes", "skip": True}, "give only one of"),
        ({"request": VAGUE, "personas": ["Securty Expert"]}, "The nearest are Security Expert"),
        ({"request": VAGUE, "host": False}, "has no argument 'host'"),
    ],
)
def test_a_wrong_call_gets_one_line_that_names_the_cause(arguments, cause, host):
    assert cause in host.error("council_discuss", **arguments)


def test_the_tool_takes_what_the_schema_publishes_and_describes_every_status(host):
    tool = host.tools()["council_discuss"]
    assert set(tool.input_schema["properties"]) == set(CouncilRequest.model_fields)
    described = re.findall(r"^- (\w+): ", tool.description, re.MULTILINE)
    assert set(described) == set(tool.output_schema["properties"]["status"]["enum"])


def test_the_personas_include_the_persons_own(host, home):
    (home / "personas").mkdir()
    (home / "personas/gardener.toml").write_text('remit = "Plants."\nvoice = "Slow."', encoding="utf-8")
    remits = {persona["name"]: persona["remit"] for persona in host.call("council_personas")["personas"]}
    assert remits["Gardener"] == "Plants."
    assert set(SEATED) < set(remits)


def test_hidden_notes_reach_no_brief_and_a_council_that_saw_one_stays_shut(write, notes, brain, in_process):
    write("Billing.md", "To move billing off the monolith takes six months. See [[Diary]] and [[Review]].")
    write("Diary.md", "---\nprivate: true\n---\nTo move [[Billing]] off the monolith terrifies me.")
    write("people/Review.md", "Kofi bungled the move of [[Billing]] off the monolith.")
    brain.add(notes)
    own = brain.council(VAGUE, host=True, interactive=False)
    assert all(word in own.shared_brief for word in ("terrifies", "bungled"))

    host = in_process(exclude=[notes / "people"], read_only=True)
    reply = debating(host)
    assert "six months" in reply["shared_brief"]
    assert not re.search("terrifies|bungled", json.dumps([reply, finish(host, reply)]))
    assert "private, out of reach or gone" in host.error("council_discuss", session_id=own.session_id)


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_a_configured_models_exchanges_arrive_as_progress_before_the_answer(revision, openai_server, over_stdio):
    heard, all_heard = [], threading.Event()

    async def on_progress(progress, total, message):
        heard.append((progress, message))
        if len(heard) == len(SEATED):
            all_heard.set()

    def conclude_once_heard(request):
        assert speak(request) is not CONCLUSION or all_heard.wait(60)
        return speak(request)

    openai_server.respond = conclude_once_heard
    arguments = {"request": VAGUE, "personas": SEATED}
    host = over_stdio("mcp", revision=revision, command=[sys.executable, "-c", PATIENT_SERVER])
    result = host.run("call_tool", "council_consult", arguments, progress_callback=on_progress)
    assert (result.structured_content["status"], result.structured_content["briefs"]) == ("complete", [])
    assert sorted(progress for progress, _ in heard) == [1, 2]
    assert {message for _, message in heard} == {f"Cycle 1, {name} (against): Stay for now." for name in SEATED}


def test_slow_councils_do_not_hold_up_a_question(openai_server, monkeypatch, request, eventually):
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CONCURRENCY", "8")
    host, answered = request.getfixturevalue("host"), threading.Event()

    def wait_for_the_question(asked):
        assert answered.wait(60)
        return speak(asked) | ({"agreeing": ["A"]} if speak(asked) is CONCLUSION else {})

    openai_server.respond = wait_for_the_question
    with ThreadPoolExecutor(8) as pool:
        councils = [pool.submit(host.call, "council_consult", request=VAGUE, personas=SEATED[:1]) for _ in range(8)]
        eventually(lambda: len(openai_server.requests) == 8)
        assert host.call("chat", query="billing monolith", mode="fast")["sources"]
        assert not any(council.done() for council in councils)
        answered.set()
    assert {council.result()["status"] for council in councils} == {"complete"}


@pytest.mark.parametrize(
    ("name", "argument", "tool"),
    [("ask", "question", "chat"), ("council", "request", "council_discuss"), ("plan", "goal", "plan_task")],
)
def test_a_prompt_names_its_tool_and_carries_the_persons_words_unchanged(name, argument, tool, host):
    listed = {prompt.name: prompt for prompt in host.run("list_prompts").prompts}
    assert [(each.name, each.required) for each in listed[name].arguments] == [(argument, True)]
    [message] = host.run("get_prompt", name, {argument: "Is $goal {worth} $5?"}).messages
    assert f"`{tool}`" in message.content.text
    assert message.content.text.endswith("Is $goal {worth} $5?")


def test_a_council_that_outlasts_the_wait_gives_its_id_and_is_picked_up(openai_server, monkeypatch, request):
    host, released = request.getfixturevalue("host"), threading.Event()
    openai_server.respond = lambda asked: released.wait(60) and speak(asked)
    with monkeypatch.context() as patch:
        patch.setattr("second_brain.mcp_server.council_tools._SECONDS_TO_WAIT", 0)
        first = host.call("council_consult", request=VAGUE, personas=SEATED, compact=True)
    assert first["status"] == "debating"
    released.set()
    assert go_on(host, first, compact=True)["final_answer"]["recommendation"] == CONCLUSION["recommendation"]


def test_a_whole_compact_council_on_the_examples_is_small(over_http, examples_server):
    host = over_http(examples_server)
    results = [host.result("council_discuss", request=VAGUE, questions=[], compact=True)]
    move = {"searches": ["who is free", "euro invoices deadline", "hosting cost", "incidents", "hiring plan"]}
    while (reply := results[-1].structured_content)["status"] != "complete":
        results.append(host.result("council_discuss", session_id=reply["session_id"], compact=True, **move))
        move = {"turns": turns_for(results[-1].structured_content)}
    sizes = [len(result.content[0].text) for result in results]
    assert (len(sizes), max(sizes) < 8000, sum(sizes) < 20_000) == (5, True, True)
