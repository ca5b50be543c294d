"""Gives a translation room on Python's stack, however deep its caller is."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: Enough for the most deeply nested branches that are allowed.
_FRAMES = 3000

_lock = threading.Lock()


def _add_frames(count: int) -> None:
    with _lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + count)


@contextmanager
def extra_frames() -> Iterator[None]:
    """The limit is the process's, so each translation takes back only its share."""
    _add_frames(_FRAMES)
    try:
        yield
    finally:
        _add_frames(-_FRAMES)
