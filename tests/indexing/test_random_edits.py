"""Whatever happens to a folder, the synced index equals a fresh one, and indexing changes no file."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from second_brain import Brain

WORDS = ["car", "blue", "rent", "keys", "garden", "Monday", "café", "the", "is", "with", "#flat", "[[b]]", "£900"]
FOLDERS = ["", "work/", "work/old/", "trips/", ".trash/"]
NAMES = ["a.md", "b.md", "c.txt", "2024-05-01.md", "é 100%.md", "d.png"]
TABLES = {
    "notes": "SELECT path, digest, title, language, aliases, private, warnings FROM notes",
    "passages": """SELECT path, position, date, number, heading, text, terms, p.digest, vector IS NULL
        FROM passages p JOIN notes n ON n.id = note LEFT JOIN vectors ON passage = p.id""",
    "keywords": "SELECT * FROM vocabulary",
    "names": "SELECT path, name FROM names LEFT JOIN notes ON id = note",
    "tags": "SELECT path, tag FROM tags LEFT JOIN notes ON id = note",
    "links": "SELECT path, target FROM links LEFT JOIN notes ON id = note",
    "totals": "SELECT * FROM totals WHERE notes",
    "skipped": "SELECT path, reason FROM skipped",
}


def contents(home):
    with closing(sqlite3.connect(next((home / "index").glob("*.db")))) as db:
        return {name: sorted(db.execute(query)) for name, query in TABLES.items()}


def files_in(notes):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in sorted(notes.rglob("*")) if path.is_file()}


def section(chance):
    return f"## {chance.choice(WORDS)}\n\n{' '.join(chance.choices(WORDS, k=8))}.\n\n".encode()


def change_something(chance, notes):
    new = notes / (chance.choice(FOLDERS) + chance.choice(NAMES))
    new.parent.mkdir(parents=True, exist_ok=True)
    files = list(files_in(notes))
    old = chance.choice(files) if files else None
    match chance.randrange(12) if old else None:
        case 0 | 1:
            old.write_bytes(section(chance) + old.read_bytes())
        case 2:
            old.write_bytes(old.read_bytes().replace(b"blue", b"pink"))
        case 3 | 4:
            old.replace(new)
        case 5:
            old.unlink()
        case 6 if old.parent != notes:
            old.parent.rename(notes / f"moved{chance.getrandbits(32)}")
        case 7 if old.parent != notes:
            shutil.rmtree(old.parent)
        case 8:
            (new.parent / ".brainignore").write_bytes(chance.choice([b"", b"*.txt", b"old/", b"a.md"]))
        case 9:
            old.write_bytes(chance.choice([b"", b"\0\1\2" * 50, b"---\nprivate: true\n---\nMine."]))
        case _:
            new.write_bytes(section(chance) + section(chance))


@pytest.mark.parametrize(("seed", "embedder"), [(0, "auto"), (1, "none"), (2, "none"), (3, "none")])
def test_after_random_changes_the_index_equals_a_fresh_one(seed, embedder, home, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", embedder)
    chance = random.Random(seed)
    with Brain() as brain:
        brain.add(notes)
        for step in range(1, 31):
            for _ in range(chance.randint(1, 5)):
                change_something(chance, notes)
            before = files_in(notes)
            brain.sync()
            if step % 10 == 0:
                with Brain(tmp_path / f"fresh{step}") as fresh:
                    assert fresh.add(notes).notes
                assert contents(home) == contents(tmp_path / f"fresh{step}")
            assert files_in(notes) == before
