import pytest


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "---\nRating: 5\nwith: [Ann, Bo]\nend: null\n---\n", ["rating=5@2", "with=Ann@3", "with=Bo@3"]),
        ("a.md", '---\ncar:\n  make: "[[Kia]]\\0"\n---\n', ["car.make=Kia@2"]),
        ("a.md", "# A\n\n**Cost**:: £5\nRan [km:: 7] and (mood:: good)", ["cost=£5@3", "km=7@4", "mood=good@4"]),
        ("a.md", "Today\n\n- spent:: 5\n- spent:: 5\n", ["spent=5@3", "spent=5@4"]),
        ("a.md", "by:: [[Ann]], [[Bo]]\n\n- Dune\n  id:: 64f\n  pages:: 412\n", ["by=Ann@1", "by=Bo@1", "pages=412@5"]),
        (
            "a.md",
            "- [ ] Pay [due:: 2025-01-05] [priority:: high] [owner:: Bo]\n\ndue:: May",
            ["owner=Bo@1", "due=May@3"],
        ),
        ("a.md", "A (std::vector) and `[a:: 1]`\n\n```\nb:: 2\n:PROPERTIES:\n:c: 3\n:END:\n```\n", []),
        ("a.org", "* Dune\n:PROPERTIES:\n:ID: 1\n:Pages: 412\n:END:\n", ["pages=412@4"]),
    ],
)
def test_properties_are_found_with_their_lines(read, name, text, expected):
    assert [f"{key}={value}@{line}" for key, value, line in read(name, text).facts.properties] == expected


def test_front_matter_that_multiplies_itself_is_cut_short(read):
    levels = (f"{name}: &{name} [{f'*{inner}, ' * 400}]" for inner, name in ("ab", "bc", "cd"))
    note = read("a.md", "\n".join(["---", "a: &a x", *levels, "---"]))
    assert note.warnings == ("only its first 5,000 properties can be queried",)
