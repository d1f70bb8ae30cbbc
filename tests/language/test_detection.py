import pytest

from second_brain.language.detection import detect_language


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("english", "The rent is due on Friday."),
        ("german", "Die Kaution für die Wohnung liegt auf einem eigenen Konto."),
        ("czech", "Nájem za byt se platí vždy patnáctého v měsíci."),
        ("hungarian", "A bérleti szerződés júniusban jár le."),
        ("vietnamese", "Tiền thuê nhà phải trả vào ngày mười lăm hàng tháng."),
        ("indonesian", "Uang sewa rumah dibayar setiap tanggal lima belas, dan pemiliknya tidak mau menerima tunai."),
        ("sw", "Kodi ya nyumba hulipwa tarehe kumi na tano kila mwezi."),
        ("russian", "Квартплату нужно вносить до пятнадцатого числа каждого месяца."),
        ("japanese", "家賃は毎月一日に払います。"),
        ("chinese", "房租每个月一号支付，押金是两千元。"),
        ("chinese", "用 docker compose 启动数据库，然后运行 pytest 检查所有的测试是否通过。"),
    ],
)
def test_a_sentence_tells_its_language(language, text):
    assert detect_language(text, default="unknown") == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "4711 🎉 \ud83d",
        "Who is Rex?",
        "Miso vet date",
        "Rust or Go?",
        "Caldo verde recipe",
        "biggest number a postgres integer column can hold",
        "- milk\n- eggs\n- pasta\n- tofu\n- quinoa\n- salsa",
        "- Giovanni Rossi\n- Maria Silva\n- Jürgen Müller\n- Francesca Esposito\n- Alessandro Bianchi\n- Luca Romano",
        "kubectl get pods -n kube_system; see https://example.de/wohnung/miete and src/de/der_die_das.py",
    ],
)
def test_short_questions_names_lists_and_code_stay_english(text):
    assert detect_language(text) == "english"


def test_a_few_words_tell_only_a_language_that_is_expected():
    assert detect_language("Kdy končí nájem?", default="german") == "german"
    assert detect_language("Kdy končí nájem?", default="german", expected={"czech"}) == "czech"


def eighty(line):
    return "\n".join(line.format(number) for number in range(80))


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] Task number {}",
        "- [x] Order part {} 📅 2026-01-02 ✅ 2026-01-03",
        "- item {}",
        "| 2026-01-02 | Shop {} | petrol | 3.40 |",
        "- Dune ★★★★☆",
        "🎉{}",
        "haha" * 150,
    ],
    ids=lambda line: line[:20],
)
def test_repeating_a_few_words_does_not_make_them_foreign(line):
    assert detect_language(eighty(line)) == "english"


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("german", "- [ ] Rechnung {} für die Wohnung bezahlen und abheften"),
        ("russian", "- [ ] Нужно оплатить счёт {} за эту квартиру, чтобы не было штрафа"),
        ("chinese", "- [ ] 第{}个月的房租要在一号之前支付"),
    ],
)
def test_a_repetitive_list_in_another_language_is_still_told(language, line):
    assert detect_language(eighty(line)) == language
