import re

import pytest

from second_brain.council.personas import load_personas, shipped_needs
from second_brain.council.request_types import REQUEST_TYPES
from second_brain.errors import SettingsError

LAWYER = 'name = "Lawyer"\nremit = "Contracts."\nvoice = "Careful."\n'
QUESTION = '[[questions]]\nid = "law"\ntext = "Where?"\nwhy = "Laws differ."\nif_skipped = "England."\n'


def by_name(folder):
    return {persona.name: persona for persona in load_personas(folder)}


@pytest.fixture
def page(pytestconfig):
    return (pytestconfig.rootpath / "docs/personas.md").read_text(encoding="utf-8")


def test_fourteen_distinct_personas_ship_and_the_folder_need_not_exist(tmp_path):
    personas = load_personas(tmp_path / "absent")
    assert len({p.name for p in personas}) == len({p.remit for p in personas}) == len({p.voice for p in personas}) == 14
    assert {need.id for p in personas for need in p.must_know} == {need.id for need in shipped_needs()}


def test_a_file_adds_a_persona(notes, write):
    write("anything.toml", LAWYER + 'model = "local"\n')
    write("README.md", "Not a persona.")
    assert by_name(notes)["Lawyer"].participant.model_dump() == {
        "name": "Lawyer",
        "remit": "Contracts.",
        "voice": "Careful.",
        "model": "local",
    }


@pytest.mark.parametrize(("file", "name"), [("mine.toml", 'name = "devil’s advocate"\n'), ("devils_advocate.toml", "")])
def test_a_partial_file_overrides_only_its_own_keys(notes, write, file, name):
    before = by_name(notes)
    write(file, name + 'voice = "Gentle."\n')
    changed = before["Devil's Advocate"].model_copy(update={"voice": "Gentle."})
    assert by_name(notes) == before | {"Devil's Advocate": changed}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('name = "Lawyer"\nvoice = "Careful."', "remit"),
        (LAWYER + 'vioce = "Loud."', "vioce"),
        (LAWYER + 'cues = "law"', "cues"),
        (LAWYER + 'sits_on = ["law"]', "sits_on"),
        (LAWYER + 'needs = ["dedline"]', "needs: there is no question 'dedline'"),
        (LAWYER + QUESTION + 'answered_by = "("', "questions.0.answered_by"),
        (LAWYER.replace('"Lawyer"', "7"), "name"),
        (LAWYER.replace("Lawyer", "?"), "name"),
        ("name = Lawyer", "line 1"),
        (b"\xff\xfe", "utf-8"),
    ],
)
def test_a_wrong_file_is_named_with_its_key(notes, write, content, named):
    write("wrong.toml", content)
    with pytest.raises(SettingsError, match=rf"wrong\.toml.*{re.escape(named)}"):
        load_personas(notes)


def test_two_files_may_not_define_one_persona(notes, write):
    write("a.toml", LAWYER)
    write("b.toml", LAWYER)
    with pytest.raises(SettingsError, match=r"b\.toml.*a\.toml"):
        load_personas(notes)


def test_the_docs_give_the_personas_of_each_request_type_and_what_each_must_know(notes, page):
    personas = load_personas(notes)
    for kind in REQUEST_TYPES.values():
        seated = ", ".join(persona.name for persona in personas if kind.name in persona.sits_on)
        assert f"| `{kind.name}` | {kind.about} | {seated} |" in page
    for persona in personas:
        assert f"| {persona.name} | {persona.remit} | {', '.join(persona.needs)} |" in page


def test_the_example_file_in_the_docs_loads(notes, write, page):
    write("lawyer.toml", re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert [need.id for need in by_name(notes)["Lawyer"].questions] == ["jurisdiction"]
