"""Whose turn it is to be written."""

from hypothesis import given
from hypothesis import strategies as st

from skyloft.archive.backlog import Backlog
from skyloft.archive.upload import Upload
from tests.support import received


def test_a_batch_is_shared_between_senders_however_long_their_queues():
    backlog = Backlog(10, 100_000)
    senders = {}
    for sender, count in (("long", 500), ("short", 20), ("one", 1)):
        for n in range(count):
            backlog.add(sender, upload := Upload(received(f"{sender}{n}")))
            senders[upload.group] = sender
    served = [senders[id] for id in backlog.take(set())]
    assert [served.count(sender) for sender in ("long", "short", "one")] == [5, 4, 1]


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("vwxyz"))),
    st.integers(1, 4),
    st.integers(1, 600),
)
def test_everything_is_taken_once_and_in_each_senders_order(sent, documents, size):
    backlog = Backlog(documents, size)
    uploads = [(sender, Upload(received(text))) for sender, text in sent]
    for each in uploads:
        backlog.add(*each)
    taken, busy = [], set()
    while backlog:
        batch = backlog.take(busy)
        assert len(batch) <= documents
        assert busy.isdisjoint(batch)
        taken += [upload for group in batch.values() for upload in group]
        busy = set(batch)
    assert len(taken) == len(uploads)
    for key in {(sender, upload.group) for sender, upload in uploads}:
        theirs = [upload for sender, upload in uploads if (sender, upload.group) == key]
        assert [upload for upload in taken if upload in theirs] == theirs
