"""The text of `--fields`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft import SkyloftError
from skyloft.archive.configurations import syntax


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (" a : °C , b,", [{"name": "a", "unit": "°C"}, {"name": "b"}]),
        ("_,,-,wind:m/s", [{}, {}, {}, {"name": "wind", "unit": "m/s"}]),
        ("b:V*0.001", [{"name": "b", "unit": "V", "factor": 0.001}]),
        ("b*1e-3:V", [{"name": "b", "unit": "V", "factor": 0.001}]),
        ("t-1:°C/10-40", [{"name": "t-1", "unit": "°C", "factor": 0.1, "offset": -40}]),
    ],
)
def test_fields_are_read_as_people_type_them(text, fields):
    assert syntax.read(text) == {"fields": fields}


def test_naming_the_position_describes_the_whole_sentence():
    names = [{"name": name} for name in ("sentence_id", "longitude", "latitude")]
    assert syntax.read("Count,Longitude,latitude") == {"whole": True, "fields": names}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("_,_", "at least one"),
        (":V", "cannot read"),
        ("a*x", "cannot read"),
        ("a:V:0.1", "cannot read"),
        ("a;b", "commas"),
        ("a/0", "by 0"),
        ("a*1e999", "too large"),
        ("a,altitude", "--whole"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(SkyloftError, match=said):
        syntax.read(text)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"name": st.text("abc-1 é", min_size=1).map(lambda text: f"x{text}x")},
            optional={
                "unit": st.sampled_from(["°C", "m/s", "%"]),
                "factor": st.floats(-1e9, 1e9).filter(bool),
            },
        ),
        min_size=1,
    )
)
def test_what_is_shown_can_be_typed_back(fields):
    assert syntax.read(syntax.write(fields)) == {"fields": fields}
