"""Strategies that spoil good input a little, so that it gets deeper into a parser than noise would."""

from hypothesis import strategies as st

ODD_VALUES = [None, True, 0, -1, 2**70, 1e308, "", " ", "\0", "\ud83d", "/\0", "x" * 5000, "9999-12-31T23:59:59-23:00"]
ODD_PIECES = [
    *"\0\t\r\n \"'[]{}:,.=#&*!|>-\\\xa0\ufeff",
    "\n---\n",
    "!!int ",
    "&a ",
    "*a",
    "<<: ",
    '"\\ud83d"',
    "9" * 5000,
]

anything = st.recursive(
    st.sampled_from(ODD_VALUES) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", ""]), inner),
    max_leaves=3,
)


@st.composite
def damaged(draw, value):
    """`value`, with one of its parts missing or replaced by anything."""
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(anything)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 5)) == 5:
        del copy[key]
    else:
        copy[key] = draw(damaged(value[key]))
    return copy


@st.composite
def mistyped(draw, text):
    """`text` after a few slips of the hand."""
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(len(text) + 1)))
        text = text[:at] + draw(st.sampled_from(["", *ODD_PIECES])) + text[at + draw(st.sampled_from([0, 0, 1, 8])) :]
    return text
