"""Noticing when a project's files are saved."""

from collections.abc import Iterator
from pathlib import Path

import watchfiles

from skyloft.design.config import FILE
from skyloft.design.layout import FOLDERS, is_three_folders


def saves(root: Path) -> Iterator[None]:
    """Yield at once, and then after each save."""
    root = root.resolve()
    everything = not is_three_folders(root)
    is_work = watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, path: str) -> bool:
        within = Path(path).relative_to(root)
        is_source = everything or any(within.is_relative_to(top) for top in (*FOLDERS, FILE))
        return is_source and is_work(change, str(within))

    # All of the root is watched, as a folder may be added, and editors replace a file to save it.
    # The first, empty batch arrives once the watch is set, so no save can slip through.
    batches = watchfiles.watch(
        root,
        watch_filter=matters,
        yield_on_timeout=True,
        rust_timeout=200,
        ignore_permission_denied=True,
    )
    for count, saved in enumerate(batches):
        if saved or not count:
            yield
