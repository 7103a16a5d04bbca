"""Uploads that wait to be written, and whose turn it is."""

from collections.abc import Iterator

from skyloft.archive.batch import Groups
from skyloft.archive.upload import Upload


class Backlog:
    """A queue for each sender. Every batch is shared equally between those who are waiting."""

    def __init__(self, batch_documents: int, batch_bytes: int) -> None:
        self._batch_documents = batch_documents
        self._batch_bytes = batch_bytes
        self._queues: dict[str, Groups] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, sender: str, upload: Upload) -> None:
        self._queues.setdefault(sender, {}).setdefault(upload.group, []).append(upload)
        self._count += 1

    def documents(self) -> set[str]:
        return {id for queue in self._queues.values() for id in queue}

    def clear(self) -> list[Upload]:
        queues, self._queues, self._count = self._queues.values(), {}, 0
        return [upload for queue in queues for uploads in queue.values() for upload in uploads]

    def take(self, busy: set[str]) -> Groups:
        """The next batch: an upload from each sender in turn, leaving out busy documents."""
        batch: Groups = {}
        taken: dict[str, dict[str, int]] = {}
        room = self._batch_bytes
        for sender, upload in self._in_turn(busy):
            id = upload.group
            if room <= 0 or (len(batch) == self._batch_documents and id not in batch):
                break
            batch.setdefault(id, []).append(upload)
            counts = taken.setdefault(sender, {})
            counts[id] = counts.get(id, 0) + 1
            room -= len(upload.encoded)
        for sender, counts in taken.items():
            self._remove(sender, counts)
        return batch

    def _in_turn(self, busy: set[str]) -> Iterator[tuple[str, Upload]]:
        turns = {sender: _ready(queue, busy) for sender, queue in self._queues.items()}
        while turns:
            for sender, uploads in list(turns.items()):
                if upload := next(uploads, None):
                    yield sender, upload
                else:
                    del turns[sender]

    def _remove(self, sender: str, counts: dict[str, int]) -> None:
        """A sender who has been served goes to the back."""
        queue = self._queues.pop(sender)
        for id, count in counts.items():
            del queue[id][:count]
            self._count -= count
            if not queue[id]:
                del queue[id]
        if queue:
            self._queues[sender] = queue


def _ready(queue: Groups, busy: set[str]) -> Iterator[Upload]:
    return (upload for id, uploads in queue.items() if id not in busy for upload in uploads)
