import re
from pathlib import Path

import pytest

from second_brain import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "example",
    re.findall(r"```python\n(.*?)```", read(ROOT / "docs/python.md"), re.DOTALL),
    ids=lambda code: code.split("\n")[0],
)
def test_the_python_examples_run(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example, {})


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`{name}`" not in read(ROOT / "docs/settings.md")] == []


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = {
        (page.parent / target).resolve() for page in PAGES for target in re.findall(r"\]\((?!http)([^)#]+)", read(page))
    }
    assert [link for link in links if not link.exists()] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in read(PAGES[0])] == []
