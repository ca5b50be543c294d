"""The entry points of the commands that a wheel carries."""

import os
import signal
import sys
from pathlib import Path


def _start(tool: str) -> None:
    # Python ignores this signal, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / tool, [tool, *sys.argv[1:]])


def opt() -> None:
    _start("sarek-opt")


def run() -> None:
    _start("sarek-run")


def translate() -> None:
    _start("sarek-translate")
