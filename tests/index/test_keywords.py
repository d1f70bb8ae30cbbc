import pytest

pytestmark = pytest.mark.usefixtures("keywords_only")


def best_title(brain, query):
    return brain.search(query).context_packet.candidates[0].origin.title


@pytest.mark.parametrize(
    ("name", "near"), [("DEC-0054", "DEC-0045"), ("gpt-4", "gpt-3"), ("1.0.21", "21.0.1"), ("C++", "C")]
)
def test_an_identifier_finds_its_note_and_not_a_near_one(brain, notes, write, name, near):
    write("a near one.md", f"We looked at {near} today.")
    write("wanted.md", f"We looked at {name} today.")
    brain.add(notes)
    assert best_title(brain, name) == "wanted"


@pytest.mark.parametrize("noise", ['"', "'", "-", "?", "*", "AND", "OR NOT", "NEAR(", "🎉", "terms:", "^", "\0", "%_"])
def test_search_syntax_is_just_text(brain, notes, write, noise):
    write("rent.md", "The rent is due on Friday.")
    write("other.md", "Feed the cat.")
    brain.add(notes)
    assert best_title(brain, f"{noise} rent {noise}") == "rent"
    assert brain.chat(noise).action_taken != "proceed"


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("房租每个月一号支付，押金是两千元。", "押金是多少"),
        ("家賃は毎月一日に払います。敷金は十万円です。", "敷金はいくら"),
        ("월세는 매달 첫날에 냅니다. 보증금은 천만 원입니다.", "보증금이 얼마"),
        ("ค่าเช่าจ่ายทุกต้นเดือนเงินมัดจำหนึ่งหมื่นบาท", "เงินมัดจำเท่าไร"),
        ("Le dépôt de garantie est de mille euros.", "depot"),
        ("Die Wohnungen in der Stadt sind teuer und die Mieten steigen.", "Wohnung"),
        ("She was running along the canals.", "ran canal"),
    ],
)
def test_other_scripts_accents_and_endings_are_searchable(brain, notes, write, text, query):
    write("a.md", "Feed the cat twice a day.")
    write("wanted.md", text)
    brain.add(notes)
    assert best_title(brain, query) == "wanted"


def test_keywords_alone_say_so_and_are_not_called_calibrated(brain, notes, write):
    write("rent.md", "The rent is due on Friday.")
    brain.add(notes)
    reply = brain.chat("When is the rent due?")
    assert reply.action_taken == "proceed"
    assert "Keyword search alone" in reply.response_text
    assert not reply.calibrated
