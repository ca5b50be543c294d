"""Prints the totals of lit's JSON results and pytest's JUnit XML together."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

LIT_OUTCOMES = {
    "PASS": "passed",
    "XFAIL": "passed",
    "SKIPPED": "skipped",
    "UNSUPPORTED": "skipped",
    "EXCLUDED": "excluded",
}


def read_outcomes(path: Path) -> Iterator[str]:
    if not path.exists():
        print(f"a suite ended without writing {path}", file=sys.stderr)
        yield "failed"
    elif path.suffix == ".json":
        for test in json.loads(path.read_text(encoding="utf-8"))["tests"]:
            yield LIT_OUTCOMES.get(test["code"], "failed")
    else:
        for case in ElementTree.parse(path).iter("testcase"):
            marks = {child.tag for child in case}
            if marks & {"failure", "error"}:
                yield "failed"
            else:
                yield "skipped" if "skipped" in marks else "passed"


def main(paths: list[Path]) -> None:
    counts = Counter(outcome for path in paths for outcome in read_outcomes(path))
    print(
        ", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped"))
    )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
