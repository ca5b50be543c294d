"""Gives a translation room on Python's stack, however deep its caller is."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...locks import translating

#: Enough for the most deeply nested branches that are allowed.
_FRAMES = 3000


@contextmanager
def extra_frames() -> Iterator[None]:
    """The program may change the limit meanwhile, so this takes back only its share."""
    with translating:
        sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES)
        try:
            yield
        finally:
            sys.setrecursionlimit(sys.getrecursionlimit() - _FRAMES)
