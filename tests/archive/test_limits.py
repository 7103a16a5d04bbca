"""Whatever is within the limits works, at the limits."""

import pytest

from skyloft.policy import LIMITS
from tests.support import doc_id, received, sentence, telem, unique

# What an entry's own object, its three times and the key `f` take.
ROOM = LIMITS.receiver_parts - 8 - 6 - 1 - 8


def test_an_entry_of_many_empty_lists_is_refused(shared):
    outcome = shared.add(received(metadata={"f": [[]] * 550}))
    assert (outcome.error, outcome.reason[:29]) == ("too_large", "metadata is over the limit of")


@pytest.mark.parametrize(
    "heavy",
    [
        lambda n: [[]] * (ROOM // 8),
        pytest.param(
            lambda n: {f"{n:x}.{k:x}": 0 for k in range(ROOM - 10)}, marks=pytest.mark.soak
        ),
    ],
    ids=["lists", "keys"],
)
def test_a_sentence_full_of_the_heaviest_entries_takes_another_upload(shared, heavy):
    text = sentence(unique("P"))
    crowd = (received(text, f"L{n}", metadata={"f": heavy(n)}) for n in range(LIMITS.receivers - 1))
    assert {outcome.reason for outcome in shared.add_many(crowd)} == {None}
    assert shared.add(received(text)).result == "updated"
    assert len(shared.get(doc_id(text))["receivers"]) == LIMITS.receivers


@pytest.mark.soak
def test_a_batch_for_many_heavy_documents_is_spread_over_calls(shared):
    texts = [sentence(unique("P")) for _ in range(36)]
    assert all(o.ok for o in shared.add_many(telem(text, f=[[]] * 21_000) for text in texts))
    assert {o.result for o in shared.add_many(received(text, "B") for text in texts)} == {"updated"}
