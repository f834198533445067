import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waggle.scan.pii import mask_pii

PERSONAL = {
    "[EMAIL]": ["ann@example.com", "ann.lee+news@mail.example.co.uk", "josé@bücher.de", "pat.o'neil@163.com"],
    "[PHONE]": [
        *("+1 415 555 2671", "+14155552671", "+1-555-123-4567", "+44 (0)20 7946 0958", "+49 30 901820"),
        *("(415) 555-2671", "415-555-2671", "555-123-4567", "415.555.2671", "020 7946 0958", "06 12 34 56 78"),
    ],
    "[CARD]": ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"],
    "[IBAN]": ["DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "BE68 5390 0754 7034", "nl91abna0417164300"],
}
HARMLESS = [
    *("v1.2.3", "10.0.19045.3803", "2024-01-15", "01.02.2024", "03-04-2024 10:30", "2024-01-15T10:30:00+01:00"),
    *("1705314600", "1705314600123", "20240115103000", "0.4111111111111111", "+12.3456789", "100 200 3000"),
    *("localhost:8080", "192.168.100.200", "#4155552671", "CVE-2023-38545", "0644 1000 1000", "+1234567890"),
    *("3f786850e387550fdab836ed7e6dc881de23001b", "41111111-1111-1111-8111-411111111111"),
    *("git@github.com:org/repo", "ssh://deploy@example.com/repo", "deploy@example.com:/srv", "logo@2x.png"),
    *("pkg@1.2.3", "@scope/pkg@1.2.3-rc.final", "actions/checkout@v4", "@app.route('/')", "+@pytest.fixture"),
    *("pass\\n@pytest.fixture", "getty@tty1.service", "4111 1111 1111 1112", "DE89370400440532013001"),
]
EXAMPLES = [(value, mask) for mask, values in PERSONAL.items() for value in values]


@pytest.mark.parametrize(("value", "mask"), EXAMPLES)
def test_personal_data_is_masked(value, mask):
    places = ["§", "Use § for now.", "It is §.", "<§>", '{"to": "§"}', "请用§谢谢", "one\\n§", "§ §"]

    assert [mask_pii(place.replace("§", value)) for place in places] == [place.replace("§", mask) for place in places]


@pytest.mark.parametrize("text", HARMLESS)
def test_technical_text_survives(text):
    assert mask_pii(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("phone: 4155552671", "phone: [PHONE]"),
        ("size: 4155552671", "size: 4155552671"),
        ("Tel. 030 901820", "Tel. [PHONE]"),
        ("+44 20 7946 0958 24 hours a day", "[PHONE] 24 hours a day"),
        ("4111 1111 1111 1111 12/29", "[CARD] 12/29"),
    ],
)
def test_context_decides_what_a_number_is_and_where_it_ends(text, masked):
    assert mask_pii(text) == masked


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(EXAMPLES + [(text, text) for text in HARMLESS])), st.sampled_from([", ", "\n"]))
def test_neighbours_do_not_change_what_is_masked(pairs, separator):
    assert mask_pii(separator.join(text for text, _ in pairs)) == separator.join(masked for _, masked in pairs)
