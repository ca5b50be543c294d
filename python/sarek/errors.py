"""Sarek's exceptions, and the source lines that their messages show."""

import functools
import linecache
import os
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Error(Exception):
    """The base of all that Sarek raises."""

    __module__ = "sarek"


class CompileError(Error):
    """A kernel is not valid, or the device cannot run it."""

    __module__ = "sarek"


class LaunchError(Error):
    """A launch or an allocation was given a wrong device, size or argument."""

    __module__ = "sarek"


class KernelError(Error):
    """A kernel faulted while it ran. The device stays usable."""

    __module__ = "sarek"


#: Generated sources can have lines that are no help to a reader.
_MAX_QUOTED_LINE = 400
_LOCATED = re.compile(r"(.+?):(\d+):(\d+): ")


def with_carets(message: str) -> str:
    """Puts the source and a caret under each line like "file:3:7: ..."."""
    lines = message.split("\n")
    shown = []
    for index, line in enumerate(lines):
        shown.append(line)
        place = _LOCATED.match(line)
        has_caret = any(
            later.strip().startswith("^") for later in lines[index + 1 : index + 3]
        )
        if not place or has_caret:
            continue
        source = linecache.getline(place[1], int(place[2])).rstrip()
        code = source.lstrip()
        if 0 < len(code) <= _MAX_QUOTED_LINE:
            column = int(place[3]) - 1 - (len(source) - len(code))
            shown += [f"    {code}", f"    {' ' * max(column, 0)}^"]
    return "\n".join(shown)


def _move_to_caller(message: str, caller: FrameType) -> str:
    """An error in Sarek's own kernels is in the call; notes on them are dropped."""
    own = os.path.dirname(__file__) + os.sep, "<sk."
    positions = list(caller.f_code.co_positions())
    column = (positions[caller.f_lasti // 2][2] or 0) + 1
    here = f"{caller.f_code.co_filename}:{caller.f_lineno}:{column}: "
    kept = []
    # An entry is a line, with the indented source and caret that follow it.
    for entry in re.split(r"\n(?! )", message):
        line = entry.partition("\n")[0]
        place = _LOCATED.match(line)
        if not place or not line.startswith(own):
            kept.append(entry)
        elif not line.startswith("note:", place.end()):
            kept.append(with_carets(here + line[place.end() :]))
    return "\n".join(kept)


def reported_at_caller(
    function: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result]:
    """Makes a function's errors show the user's line, and none of Sarek's."""

    @functools.wraps(function)
    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        try:
            return function(*arguments, **keywords)
        except Error as error:
            error.args = (_move_to_caller(str(error), sys._getframe(1)),)
            raise error.with_traceback(None) from None

    return call
