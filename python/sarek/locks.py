"""The lock that translations take turns on, and the handlers that make `fork` safe."""

import os
import threading

from . import _native

#: Held while Sarek translates, parses, or imports one of its modules late. The child of
#: a fork must not find one of those half done, with a lock that nobody will release.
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
