import pytest

from second_brain.language.markup import for_models, inert, one_line, plain_text, without_code


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("## A **bold**, _slanted_ ==mark==", "A bold, slanted mark"),
        ("[[home/Flat#Rent]], [[Flat|here]], [there](https://a.example/b_(c))", "Flat Rent, here, there"),
        ("Dial **21*4417#, *100*# or **4417#** for 2**10", "Dial **21*4417#, *100*# or 4417# for 2**10"),
        ("> [!note] Paid[^1] ^block-id", "Paid"),
        ("`= this.file.name`{{query (todo)}}", ""),
        ("`**kwargs`, `=SUM(A1)`, snake_case_name, 2 * 3 * 4", "`**kwargs`, `=SUM(A1)`, snake_case_name, 2 * 3 * 4"),
    ],
)
def test_marks_go_and_words_and_code_stay(markdown, plain):
    assert plain_text(markdown) == plain


def test_code_can_be_left_out_even_if_its_fence_is_not_closed():
    assert without_code("Run `ls` now.\n```\nrm x").split() == ["Run", "now."]


def test_a_model_reads_a_block_of_code_as_its_distinct_words():
    assert for_models("Use `add`:\n```js\nadd(a, a);\n```") == "Use add:\njs add a"


def test_one_line_has_no_fences_or_links():
    assert one_line("See [`ls`](ls.md):\n```sh\nls   -l\n```") == "See `ls`: ls -l"


def test_inert_text_has_no_heading_picture_or_html():
    assert inert("# ![a](b)\n<img>") == r"\# ![a]\(b) \<img>"
