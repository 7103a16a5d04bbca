"""The times that `--since` and `--until` take."""

import pytest

from skyloft.times import BadTime, rfc3339, span


@pytest.mark.parametrize(
    ("text", "until"),
    [
        ("2027/1/4 9:30", "09:30:00"),
        ("2027-01-04T10:30+01:00", "09:30:00"),
        ("4 Jan 2027 9:30 UTC", "09:30:00"),
        ("January 4th, 2027, 09:30", "09:30:00"),
        ("04-jan-2027", "23:59:59.999"),
    ],
)
def test_a_time_is_read_as_people_type_it(text, until):
    assert rfc3339(span(None, text)[1]) == f"2027-01-04T{until}Z"


@pytest.mark.parametrize(
    "text", ["4/1/2027", "4 Jan", "31 Feb 2027", "Monday 4 2027", "4 Foo 2027"]
)
def test_one_that_would_need_a_guess_is_refused(text):
    with pytest.raises(BadTime, match="is not like"):
        span(text, None)
