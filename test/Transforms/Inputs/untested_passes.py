"""Prints the passes and pipelines of sarek-opt that no lit test in a folder runs."""

import re
import sys
from pathlib import Path

from every_pass import list_passes


def main():
    tests = [*Path(sys.argv[1]).rglob("*.mlir"), *Path(sys.argv[1]).rglob("*.test")]
    named = {
        option
        for test in tests
        for command in re.findall(r"\b(?:RUN|DEFINE):.*", test.read_text())
        for option in re.findall(r"--[\w-]+", command)
    }
    untested = [name for name in list_passes() if name not in named]
    print(*untested, f"{len(untested)} passes have no test", sep="\n")


if __name__ == "__main__":
    main()
