"""Shows the prints and faults that nothing has waited for when the process ends."""

import atexit
import contextvars
import os
import sys
from typing import Any

from . import _native
from .errors import Error
from .scopes import synchronize


def _report() -> bool:
    """Returns whether there was a fault."""
    try:
        # A `with` that is still open would leave out the other devices.
        contextvars.Context().run(synchronize)
    except Error as error:
        _native.fail_at_exit()
        print(f"sarek.{type(error).__name__}: {error}", file=sys.stderr)
        return True
    return False


def _end_worker() -> None:
    if _report():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


def _watch_worker(util: Any) -> None:
    """A forked worker of `multiprocessing` ends by `os._exit`, after its finalizers."""
    util.Finalize(None, _end_worker, exitpriority=-sys.maxsize)


def _watch_workers() -> None:
    if util := sys.modules.get("multiprocessing.util"):
        # A worker that is starting drops the finalizers, and then calls this.
        util.register_after_fork(util, _watch_worker)
        if util.process.parent_process():
            _watch_worker(util)


atexit.register(_report)
os.register_at_fork(after_in_child=_watch_workers)
_watch_workers()
