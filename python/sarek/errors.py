"""Sarek's exceptions, and the source lines that their messages show."""

import linecache
import re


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
        if code:
            column = int(place[3]) - 1 - (len(source) - len(code))
            shown += [f"    {code}", f"    {' ' * max(column, 0)}^"]
    return "\n".join(shown)
