"""What recall may expect of every provider."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta

import pytest

from second_brain import Brain
from second_brain.config import Settings
from second_brain.contracts import RetrievalFilters
from second_brain.deps.parts import Parts
from second_brain.index.scope import Scope
from second_brain.providers.graphiti import GraphitiProvider
from second_brain.providers.mem0 import Mem0Provider
from second_brain.providers.protocol import SearchQuery

pytestmark = pytest.mark.filterwarnings(
    "ignore:The Kuzu backend is deprecated:DeprecationWarning",
    "ignore:Support for class-based `config`:DeprecationWarning:graphiti_core",
)

BOILER = "The boiler was serviced by Hartley Heating."
DOG = "Rex is allergic to chicken."
CAFE = 'Zoë\'s café orders 50% more "pão" on Fridays.'


@pytest.fixture(params=["local", "postgres", "mem0", "graphiti"])
def store(request, home, embedders):
    """An empty provider, and the way to add a text to it."""
    name = request.param
    if name in ("mem0", "graphiti"):
        kind = Mem0Provider if name == "mem0" else GraphitiProvider
        with closing(kind(request.getfixturevalue(f"{name}_table"), embedders)) as provider:
            yield provider, lambda text: provider.remember(text, "Kept", generated=text == DOG)
        return
    if name == "postgres":
        request.getfixturevalue("postgres")
    with Brain(home) as brain, closing(Parts(Settings.load(home))) as parts:

        def add(text):
            brain.remember(text, "Kept", generated=text == DOG)
            brain.sync()

        brain.sync()
        yield parts.memory_service(Scope()).provider(name), add


@pytest.fixture
def provider(store):
    provider, add = store
    for text in (BOILER, DOG, CAFE):
        add(text)
    return provider


def best(result, signal):
    return max(result.hits, key=lambda hit: getattr(hit, signal))


def test_an_empty_store_finds_nothing_until_a_text_is_added(store):
    provider, add = store
    assert provider.search(SearchQuery("boiler", 5)).hits == []
    assert provider.search(SearchQuery("", 5)).hits == []
    add(BOILER)
    assert [hit.text for hit in provider.search(SearchQuery("boiler", 5)).hits] == [BOILER]


def test_hits_are_verbatim_and_carry_the_signals_that_recall_weighs(provider):
    result = provider.search(SearchQuery("who services boilers in Paris", 10))
    hit = best(result, "keyword")
    assert (hit.text, hit.title, hit.provider, hit.generated) == (BOILER, "Kept", provider.name, False)
    assert "boiler" in hit.terms
    assert {term.word: term.count for term in result.terms} == {"services": 1, "boilers": 1, "paris": 0}
    assert {other.keyword for other in result.hits if other is not hit} == {0}
    assert result.passages >= len(result.hits)
    assert not result.ranked

    by_meaning = provider.search(SearchQuery("which food makes the dog ill", 10))
    assert (best(by_meaning, "similarity").text, best(by_meaning, "similarity").generated) == (DOG, True)
    assert by_meaning.embedder
    assert all(-1 <= hit.similarity <= 1 for hit in by_meaning.hits)

    follow_up = provider.search(SearchQuery("who did it", 10, context="boiler"))
    assert best(follow_up, "context_keyword").text == best(follow_up, "context_similarity").text == BOILER


def test_filters_are_hard_limits_and_no_text_asks_for_a_listing(provider):
    def found(text, limit=10, **filters):
        return len(provider.search(SearchQuery(text, limit, filters=RetrievalFilters(**filters))).hits)

    yesterday, tomorrow = (date.today() + timedelta(days) for days in (-1, 1))
    for text in ("boiler", ""):
        assert found(text, since=yesterday, until=tomorrow) == found(text) > 0
        assert found(text, until=yesterday - timedelta(1)) == 0
        assert found(text, tags=["garden"]) == found(text, folder="elsewhere") == found(text, file_type="pdf") == 0
    assert found("", limit=2) == 2
    assert found("boiler", limit=1) in (1, 2)


def test_a_phrase_keeps_or_drops_a_hit_and_an_absent_property_drops_all(provider):
    def found(**filters):
        return {
            hit.text for hit in provider.search(SearchQuery("boiler", 10, filters=RetrievalFilters(**filters))).hits
        }

    holding = {text for text in found() if "boiler" in text}
    assert found(exact="BOILER") == holding != set()
    assert found(without=["boiler"]) == found() - holding
    assert found(where=["status=done"]) == set()
    assert found(sort="date") == found()


def test_any_words_are_only_words_and_ids_are_stable_across_threads(provider):
    def ids(text):
        return {hit.text: hit.id for hit in provider.search(SearchQuery(text, 10)).hits}

    questions = ["Zoë's \"café", "boiler AND (NOT * OR", "50% $1 {x} \\ '; --", "ボイラー", "boiler " * 300]
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(ids, questions))
    listed = ids("")
    assert len(set(listed.values())) == 3
    assert CAFE in answers[0]
    assert BOILER in answers[1]
    assert all(answer.items() <= listed.items() for answer in answers)
