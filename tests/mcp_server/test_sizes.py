"""What a host can take: its model gets no result of over 8,000 characters, and some reject parts of JSON Schema."""

import json

import pytest


@pytest.fixture
def host(keywords_only, brain, notes, write, in_process):
    links = " ".join(f"[[A long report on the boiler, number {n}]]" for n in range(150))
    parts = "".join(f'## Part {n}\n\n"Valve {n}" says C:\\boiler\\{n}. {"It drips. " * 40}\n\n' for n in range(60))
    write("Boiler.md", f"# Boiler\n\n{parts}{links}")
    for n in range(150):
        write(f"A long report on the boiler, number {n}.md", f"[[Boiler]] The valve drips. {'It was seen to. ' * 25}")
        write(f"scans/A picture of the boiler, number {n}.xyz", "x")
    for n in range(6):
        write(
            f"{'radiators and their keys ' * 8}/{'Bleeding ' * 20}{n}.md",
            f"Bleeding tool {n} fits. {'So it is. ' * 35}",
        )
    brain.add(notes)
    return in_process()


def small(host, tool, **arguments):
    result = host.result(tool, compact=True, **arguments)
    assert len(result.content[0].text) < len(json.dumps(result.structured_content, ensure_ascii=False)) < 8000
    return result.structured_content


def test_a_reply_keeps_its_answer_and_its_best_sources(host):
    asked = {"query": "Which bleeding tool fits?", "threshold": 0}
    whole, reply = host.call("chat", **asked, top_k=6), host.call("chat", **asked)
    assert len(json.dumps(reply)) < 8000
    assert reply["response_text"] == whole["response_text"]
    assert 0 < len(reply["sources"]) < 5 < len(whole["sources"])
    assert reply["sources"] == whole["sources"][: len(reply["sources"])]


def test_a_compact_search_gives_as_many_passages_as_fit(host):
    packet = small(host, "recall_search", query="Does the valve drip?", top_k=100)["context_packet"]
    assert len(packet["candidates"]) == packet["summary"]["candidate_count"] > 3


def test_a_long_note_with_many_links_is_read_whole_in_small_pages(host):
    first = small(host, "read_note", path="Boiler")
    text = "".join(small(host, "read_note", path="Boiler", page=n + 1)["text"] for n in range(first["pages"]))
    assert all(text.count(f'"Valve {n}"') == 1 for n in range(60))
    assert first["truncated"]
    assert first["links"]
    assert len(host.call("read_note", path="Boiler")["backlinks"]) == 150


def test_every_skipped_file_is_reached_by_paging_the_status(host):
    seen = (status := small(host, "status"))["skipped"]
    assert status["truncated"]
    while status["truncated"]:
        seen += (status := small(host, "status", offset=len(seen)))["skipped"]
    assert seen == host.call("status")["skipped"]


def test_input_schemas_are_plain_and_small_and_their_limits_still_hold(keywords_only, in_process):
    host = in_process()
    told = json.dumps([[tool.name, tool.description, tool.input_schema] for tool in host.tools().values()])
    assert [key for key in ("$ref", "$defs", "const", "maxLength") if f'"{key}"' in told] == []
    assert len(told) < 24_000
    assert "title" in host.tools()["remember"].input_schema["properties"]
    assert "4000" in host.error("chat", query="a" * 4001).replace(",", "")
