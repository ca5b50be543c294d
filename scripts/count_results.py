"""Prints the totals of the results that lit wrote as JSON."""

import json
import sys
from collections import Counter
from pathlib import Path


def main(path: Path) -> None:
    tests = json.loads(path.read_text(encoding="utf-8"))["tests"]
    codes = Counter(test["code"] for test in tests if test["code"] != "EXCLUDED")
    passed = codes["PASS"] + codes["XFAIL"]
    skipped = codes["SKIPPED"] + codes["UNSUPPORTED"]
    failed = codes.total() - passed - skipped
    print(f"{passed} passed, {failed} failed, {skipped} skipped")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
