from pathlib import Path

import pytest

from second_brain import Brain, InvalidInputError, NotFoundError


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
@pytest.mark.parametrize("by", ["meaning", "keywords"])
def test_a_note_has_links_backlinks_and_nearest_notes_and_hidden_ones_are_absent(store, by, request, write, notes):
    for fixture in ["postgres"] * (store == "postgres") + ["keywords_only"] * (by == "keywords"):
        request.getfixturevalue(fixture)
    write("Bread.md", "Feed the sourdough starter, then knead the dough. From [[Hana]].")
    write("Loaves.md", "".join(f"## Loaf {n}\n\nKnead the sourdough dough well.\n\n" for n in range(20)))
    write("Pizza.md", "Stretch the dough and bake it in a hot oven.")
    write("Hana.md", "A plumber who lives in Leeds.")
    write("Tax.md", "The tax return is due in January. [[Bread]]")
    write("Secret.md", "---\nprivate: true\n---\nFeed the sourdough starter, then knead the dough. [[Bread]]")

    def names(paths):
        return [Path(path).stem for path in paths]

    with Brain() as owner, Brain(private=False) as agent:
        owner.add(notes)
        assert names(owner.related("Bread", 1).nearest) == ["Secret"]
        related = agent.related("bread", 2)
        assert (names(related.links), names(related.backlinks)) == (["Hana"], ["Tax"])
        assert (names(related.nearest)[0], len(related.nearest), related.nearest_by) == ("Loaves", 2, by)
        assert agent.read_note("Bread").nearest == agent.related("Bread").nearest
        assert {"Bread", "Secret"}.isdisjoint(names(agent.related("Bread", 100).nearest))
        with pytest.raises(NotFoundError, match="not an indexed note"):
            agent.related("Secret")
        with pytest.raises(InvalidInputError, match="top_k"):
            agent.related("Bread", 0)
