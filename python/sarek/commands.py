"""The entry points of the commands that a wheel carries."""

import functools
import os
import signal
import sys
from pathlib import Path


def _start(tool: str) -> None:
    # Python ignores this signal, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / tool, [tool, *sys.argv[1:]])


opt = functools.partial(_start, "sarek-opt")
run = functools.partial(_start, "sarek-run")
translate = functools.partial(_start, "sarek-translate")
