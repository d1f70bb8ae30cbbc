import pytest

from second_brain.language.terms import content_words, count_words, fold, terms, words


def test_folding_drops_case_and_accents():
    assert fold("Crème Straße Łódź SØREN") == "creme strasse lodz soren"


def test_an_identifier_gives_its_parts_and_itself():
    assert words("GPT-4, C++ and C#.") == ["gpt", "4", "gpt-4", "c++", "and", "c#"]


def test_a_script_without_spaces_gives_pairs_and_characters():
    assert words("東京駅") == ["東京", "京駅", "東", "京", "駅"]
    assert count_words("at 東京会議") == 4


def test_a_run_too_long_for_a_word_is_dropped():
    assert words(f"key {'a' * 61}") == ["key"]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [("english", "ran", "running"), ("german", "Wohnungen", "Wohnung"), ("japanese", "servers", "server")],
)
def test_forms_of_a_word_share_a_term(language, one, other):
    assert terms(one, language) == terms(other, language)


def test_a_language_without_a_stemmer_keeps_its_words_whole():
    assert terms("Tiền thuê nhà", "vietnamese") == ["tien", "thue", "nha"]


def test_small_words_are_those_of_the_language():
    assert content_words("When did the war die, the war?") == ["war", "die"]
    assert content_words("Wann war die Miete fällig?", "german") == ["miete", "fallig"]
