"""The page's routes, over real HTTP."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.stand_ins import plans
from tests.stand_ins.council_script import CLEAR, SEATS, VAGUE, Script, cycle_of, speaker_of

pytestmark = pytest.mark.usefixtures("billing_note")


@pytest.fixture
def connect(serve, notes):
    """Start a server over `notes`, and give a client that has its token."""
    with ExitStack() as stack:

        def connect(folder=notes, **options):
            server = serve(folder, **options)
            headers = {"Authorization": f"Bearer {server.token}"}
            client = httpx2.Client(base_url=server.origin, headers=headers, timeout=60, trust_env=False)
            client.server = server
            return stack.enter_context(client)

        yield connect


@pytest.fixture
def api(connect):
    return connect()


@pytest.fixture
def held_chair(remote_model):
    """The debate cannot end until this is set."""
    release, script = threading.Event(), Script()

    def respond(request):
        if speaker_of(request) == "Chair":
            release.wait(60)
        return script(request)

    remote_model.respond = respond
    yield release
    release.set()


def events(response):
    assert response.headers["content-type"].startswith("text/event-stream")
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def refused(response):
    return response.status_code, response.json()["error"]


def last_report(api, run):
    return list(events(api.get(f"/api/runs/{run['run_id']}/events")))[-1][1]


def approve(api, run):
    return api.post(f"/api/runs/{run['run_id']}/approve", json={"fingerprint": run["fingerprint"]}).json()


def test_every_route_needs_this_launchs_token_and_the_published_description_lists_them(connect, pytestconfig):
    api, other = connect(), connect()
    published = json.loads((pytestconfig.rootpath / "docs/web.openapi.json").read_text(encoding="utf-8"))
    assert api.get("/api/openapi.json").json() == published, "Run: python scripts/web_openapi.py"
    routes = [(method, path) for path, methods in published["paths"].items() for method in methods]
    for given in ("", "Bearer", f"Basic {api.server.token}", f"Bearer {other.server.token}"):
        for method, path in [*routes, ("get", "/api/openapi.json"), ("get", "/api"), ("get", "/%61pi/status")]:
            assert api.request(method, path, headers={"Authorization": given}).status_code == 401, path
    for path in ("/", "/api.js"):
        assert api.get(path, headers={"Authorization": ""}).status_code == 200


def test_only_its_own_host_and_origin_are_served_and_always_under_a_strict_policy(api):
    port = urlsplit(api.server.origin).port
    assert api.server.origin == f"http://127.0.0.1:{port}"
    cases = [
        ({"Origin": api.server.origin}, 200),
        ({"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}, 200),
        ({"Host": f"notes.example:{port}"}, 421),
        ({"Host": "localhost.notes.example"}, 421),
        ({"Origin": "https://notes.example"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Origin": "null"}, 403),
    ]
    for headers, status in cases:
        for path in ("/", "/api/status"):
            response = api.get(path, headers=headers)
            assert response.status_code == status, headers
            policy = response.headers["content-security-policy"]
            assert policy.startswith("default-src 'self';")
            assert "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
    assert api.get("/%2e%2e/guard.py").status_code == 404


def test_oversized_and_malformed_requests_are_refused_with_a_reason(api, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Not a note.", encoding="utf-8")
    cases = [
        ("chat", b" " * 1_000_001, 413, "larger than 1,000,000 bytes"),
        ("chat", iter([b" " * 600_000] * 2), 413, "larger than"),
        ("chat", b'{"query": ', 422, "not valid JSON"),
        ("chat", b"\xff\xfe\xfd", 400, "parsing the body"),
        ("chat", b"[" * 100_000, 400, "parsing the body"),
        ("chat", b"[]", 422, "must be a JSON object"),
        ("chat", {}, 422, "query: Field required"),
        ("chat", {"query": "a" * 4001}, 422, "at most 4000"),
        ("chat", {"query": "a", "\ud800": 1}, 422, "string"),
        ("chat", {"query": "a", "filters": {"since": "soon"}}, 422, "filters.since"),
        ("note", {"path": str(outside)}, 404, "not an indexed note"),
        ("note", {"path": "Billing", "page": 0}, 422, "page must be from 1"),
        ("council", {"request": " "}, 422, "request is empty"),
        ("council", {"request": VAGUE, "personas": ["Nobody"]}, 422, "Nobody"),
        ("council", {"session_id": "unknown"}, 404, "no council"),
        ("runs", {"plan": str(outside)}, 422, "plan: "),
        ("runs", {"plan": {"steps": []}}, 422, "not valid"),
        ("runs", {"plan": plans.writing("\ud800")}, 422, "not valid"),
        ("runs", {"goal": "Write a poem"}, 503, "No chat model"),
        ("runs/unknown/resume", {}, 404, "no run"),
    ]
    for path, body, status, reason in cases:
        content = json.dumps(body) if isinstance(body, dict) else body
        got = refused(api.post(f"/api/{path}", content=content, headers={"Content-Type": "application/json"}))
        assert (got[0], reason in got[1]) == (status, True), got
    assert api.get("/api/history").json() == []


def test_markdown_is_rendered_with_no_markup_image_or_link_that_could_act(api):
    cases = {
        "**Bold** <script>alert(1)</script>": "<p><strong>Bold</strong> &lt;script&gt;alert(1)&lt;/script&gt;</p>\n",
        "![<b>](https://notes.example/a.png)": "<p>[image: &lt;b&gt;]</p>\n",
        "[a](javascript:alert(1)) [b](/api/status)": "<p>[a](javascript:alert(1)) [b](/api/status)</p>\n",
        "*4417*9#, *10*#, 2*3*4 and *this*": "<p>*4417*9#, *10*#, 2*3*4 and <em>this</em></p>\n",
        "[a](java&#115;cript:b)": "<p>[a](javascript:b)</p>\n",
        "[a](https://notes.example)": (
            '<p><a href="https://notes.example" target="_blank" rel="noopener noreferrer">a</a></p>\n'
        ),
    }
    *html, table = api.post("/api/render", json={"texts": [*cases, "| a |\n|--:|\n| 1 |"]}).json()["html"]
    assert html == list(cases.values())
    assert '<td align="right">1</td>' in table
    assert "style" not in table


def test_a_question_is_kept_and_its_source_opens_at_the_right_page(write, connect):
    rows = "".join(f"| shelf {number} | {'plain boxes ' * 8}|\n" for number in range(300))
    write("Stock.md", f"| place | holds |\n|---|---|\n{rows}| attic | the brass telescope |\n")
    api = connect()
    status = api.get("/api/status").json()
    assert (status["notes"], status["chat_model"]) == (2, None)
    assert status["providers"] == [{"name": "local", "state": "available"}]
    reply = api.post("/api/chat", json={"query": "Where is the brass telescope?"}).json()
    [entry] = api.get("/api/history?kind=conversation").json()
    assert api.get(f"/api/conversations/{entry['id']}").json()["turns"][1]["content"] == reply["response_text"]
    wanted = {"path": reply["sources"][0]["path"], "passage": reply["sources"][0]["text"]}
    note = api.post("/api/note", json=wanted).json()
    assert note["page"] > 1
    assert "brass telescope" in note["text"]
    assert api.post("/api/note", json=wanted | {"page": 1}).json()["page"] == 1


def test_only_a_folder_of_notes_is_added_and_only_by_the_servers_owner(
    keywords_only, connect, notes, write, monkeypatch
):
    def add(api, path, **headers):
        return api.post("/api/folders", json={"path": str(path)}, headers=headers)

    key = write(".keys/Key.md", "Not a note.")
    (notes / "link").symlink_to(key.parent)
    (person := notes / "people" / "sam").mkdir(parents=True)
    api = connect(None)
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.home", lambda: person)
        cases = {"notes": "whole path", key: "is a file", key.parent: "hidden", notes / "link": "hidden"}
        for path, reason in (cases | dict.fromkeys([person, person.parent], "far more than notes")).items():
            status, said = refused(add(api, path))
            assert (status, reason in said) == (422, True), said
    assert refused(add(api, notes, Via="1.1 proxy"))[0] == 403
    assert api.get("/api/status").json()["folders"] == []
    assert add(api, notes).json()["added"] == 1


def test_no_folder_is_added_to_a_shared_database(keywords_only, postgres, connect, notes):
    api = connect(None)
    status, reason = refused(api.post("/api/folders", json={"path": str(notes)}))
    assert (status, "shared database" in reason) == (403, True)
    assert api.get("/api/status").json()["cannot_add"] == reason


def test_no_folder_is_added_to_a_page_over_one_folder(keywords_only, connect, notes):
    status, reason = refused(connect(own_process=True).post("/api/folders", json={"path": str(notes)}))
    assert (status, "--no-add" in reason) == (403, True)


def test_deleting_a_conversation_twice_spares_one_whose_id_starts_the_same(keywords_only, api):
    for session_id in ("a/b", "a/bc"):
        api.post("/api/chat", json={"query": "", "session_id": session_id})
    assert [api.delete("/api/conversations/a/b").status_code for _ in range(2)] == [204, 404]
    assert [entry["id"] for entry in api.get("/api/history").json()] == ["a/bc"]


def test_a_chat_model_that_is_set_up_wrongly_does_not_take_the_library_down(connect, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_MODEL", "some-model")
    status = connect().get("/api/status").json()
    assert status["chat_model"] is None
    assert "some-model" in status["chat_model_problem"]


def test_a_debate_streams_outlives_its_page_and_is_joined_rather_than_repeated(held_chair, remote_model, connect):
    api = connect()
    with api.stream("POST", "/api/council", json={"request": CLEAR, "personas": SEATS, "interactive": False}) as first:
        stream = events(first)
        (opening, session), (turn, _) = next(stream), next(stream)
    assert (opening, turn) == ("session", "exchange")
    with api.stream("POST", "/api/council", json=session) as second:
        held_chair.set()
        _, *exchanges, (ending, response) = events(second)
    assert (ending, response["status"]) == ("response", "complete")
    assert {exchange["persona"] for _, exchange in exchanges} == set(SEATS)
    asked = [(speaker_of(request), cycle_of(request)) for request in remote_model.requests]
    assert len(asked) == len(set(asked))
    assert api.get(f"/api/councils/{session['session_id']}").json()["status"] == "complete"
    assert os.path.isfile(api.post(f"/api/councils/{session['session_id']}/save").json()["path"])
    assert list(events(api.post("/api/council", json=session | {"revisit": "unknown"})))[-1][0] == "error"


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_ends_the_server_quietly_in_the_middle_of_a_debate(held_chair, connect, capfd):
    api = connect(own_process=True)
    with api.stream("POST", "/api/council", json={"request": CLEAR, "interactive": False}) as response:
        stream = events(response)
        assert [next(stream)[0], next(stream)[0]] == ["session", "exchange"]
        api.server.process.send_signal(signal.SIGINT)
        assert "response" not in dict(stream)
    assert api.server.process.wait(30) == 130
    assert capfd.readouterr().err == ""


def test_a_planned_goal_runs_only_once_that_very_plan_is_approved(anthropic_server, connect):
    anthropic_server.queue(plans.fibonacci())
    api = connect()
    run = api.post("/api/runs", json={"goal": plans.FIBONACCI}).json()
    assert run["goal"] == plans.FIBONACCI
    assert "another plan" in approve(api, run | {"fingerprint": "other"})["error"]
    assert api.post(f"/api/runs/{run['run_id']}/resume").json()["status"] == "awaiting_approval"
    approve(api, run)
    report = last_report(api, run)
    assert (report["status"], report["verified"]) == ("succeeded", True)
    other = api.post("/api/runs", json={"plan": plans.writing()}).json()
    assert api.post(f"/api/runs/{other['run_id']}/cancel").json()["status"] == "cancelled"
    assert api.post(f"/api/runs/{other['run_id']}/resume").json()["status"] == "awaiting_approval"
    approve(api, other)
    assert last_report(api, other)["status"] == "succeeded"


def test_a_run_serves_only_the_files_that_it_wrote_and_never_as_a_page(api):
    def finished(path, content):
        plan = {"steps": [plans.step("save", "filesystem", path=path, content=content)]}
        run = api.post("/api/runs", json={"plan": plan}).json()
        approve(api, run)
        return run["run_id"], Path(last_report(api, run)["files"][0]["path"])

    def fetched(path):
        return [api.get(f"/api/runs/{run_id}/{kind}", params={"path": str(path)}) for kind in ("file", "preview")]

    content = "<b>é</b>\n" * 20_000
    (run_id, page), (_, of_another_run) = finished("out/page.html", content), finished("other.txt", "Other")
    whole, start = fetched(page)
    assert (whole.content, whole.headers["content-type"]) == (content.encode(), "application/octet-stream")
    assert whole.headers["content-disposition"] == 'attachment; filename="page.html"'
    assert start.json() == {"size": 200_000, "text": content[:89_999], "truncated": True, "table": None}

    beside = page.with_name("mine.txt")
    beside.write_text("Mine", encoding="utf-8")
    for path in (beside, of_another_run, page.parent / ".." / "out" / "mine.txt", page.parent, ""):
        assert [refused(each) for each in fetched(path)] == [(404, f"This run wrote no file {str(path)[:200]!r}.")] * 2
    page.unlink()
    assert [each.status_code for each in fetched(page)] == [404, 404]
    page.symlink_to(beside)
    assert all("replaced by a link" in refused(each)[1] for each in fetched(page))


def test_a_call_cut_off_by_a_crash_is_settled_from_the_next_server(home, tmp_path, connect):
    plan = plans.hanging_call(home, sent := tmp_path / "sent")
    api = connect(own_process=True)
    run = approve(api, api.post("/api/runs", json={"plan": plan}).json())
    while not sent.exists():
        assert api.get(f"/api/runs/{run['run_id']}").json()["status"] == "running"
    api.server.process.kill()
    api = connect()
    assert last_report(api, run)["interrupted"]
    api.post(f"/api/runs/{run['run_id']}/resume")
    assert last_report(api, run)["steps"]["send"]["status"] == "unknown"
    api.post(f"/api/runs/{run['run_id']}/settle", json={"step_id": "send", "decision": "succeeded"})
    assert last_report(api, run)["status"] == "succeeded"


def test_a_port_that_is_taken_gives_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("web", "--port", taken.getsockname()[1])
    [line] = result.stderr.splitlines()
    assert (result.returncode, line.endswith("Try another --port.")) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an echo program")
def test_the_browser_is_given_the_address_that_is_printed():
    command = [sys.executable, "-m", "second_brain", "web", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | {"BROWSER": "echo"}, stdout=subprocess.PIPE, text=True) as process:
        printed, _, opened = (process.stdout.readline() for _ in range(3))
        process.kill()
    assert "#token=" in opened
    assert printed == f"Second Brain is at {opened}"
