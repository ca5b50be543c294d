"""Makes translations wait for each other, and a fork for all that other threads do."""

import os
import threading

from . import _native

#: Translating changes the process's recursion limit, parses, and imports. The child of
#: a fork must not find one of those half done, and locked for good.
translating = threading.RLock()


def _before_fork() -> None:
    # A translation may call the engine, so it has to end before calls are held up.
    translating.acquire()
    _native.before_fork()


def _after_fork(is_child: bool) -> None:
    _native.after_fork(is_child)
    translating.release()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=lambda: _after_fork(False),
    after_in_child=lambda: _after_fork(True),
)
