"""Draws the benchmark's speed-ups as an SVG chart, one panel for each device."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from typing import Any

ROW = 17
LABELS = 110
PANEL = 290
BARS = 210
TOP = 62
LOWEST = 0.5
STYLE = (
    "text{font:12px sans-serif;fill:#222}.note{fill:#666;font-size:11px}"
    ".mean{font-weight:bold}.faster{fill:#2a7ab0}.slower{fill:#c8553d}"
)

Result = dict[str, Any]


def list_rows(result: Result) -> list[tuple[str, float | None, bool]]:
    """Each kernel's name and speed-up, and whether the row is a mean."""
    rows: list[tuple[str, float | None, bool]] = []
    for group in ("yardstick", "others"):
        if group in result:
            kernels = result[group]["kernels"]
            rows += [(row["name"], row.get("speedup"), False) for row in kernels]
            rows += [("geometric mean", result[group].get("geometric_mean"), True)]
            rows += [("", None, False)]
    return rows[:-1]


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def draw_panel(result: Result, left: float) -> list[str]:
    rows = list_rows(result)
    highest = max([2.0, *(speedup or 0 for _, speedup, _ in rows)])

    def place(speedup: float) -> float:
        share = math.log(max(speedup, LOWEST) / LOWEST) / math.log(highest / LOWEST)
        return left + BARS * share

    peers = " or ".join(list(result["contenders"])[2:])
    name = f"{result['device'].partition(':')[0]}: {result['hardware']['name']}"
    parts = [
        text(left, 22, name[:42], "mean"),
        text(left, 40, f"against {peers}", "note"),
    ]
    for number, (_, speedup, is_mean) in enumerate(rows):
        if speedup is None:
            continue
        y = TOP + number * ROW
        begin, end = sorted([place(1), place(speedup)])
        style = "faster" if speedup >= 1 else "slower"
        size = f'width="{end - begin:.1f}" height="{ROW - 5}"'
        parts.append(f'<rect x="{begin:.1f}" y="{y - 10}" {size} class="{style}"/>')
        parts.append(
            text(end + 4, y, f"{speedup:.2f}\u00d7", "mean" if is_mean else "note")
        )
    axis = f"M{place(1):.1f} {TOP - 14}v{len(rows) * ROW + 2}"
    return [*parts, f'<path d="{axis}" stroke="#222"/>']


def draw(results: list[Result]) -> str:
    rows = list_rows(results[0])
    width = LABELS + PANEL * len(results)
    height = TOP + (len(rows) + 1) * ROW
    parts = [
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for number, (name, _, is_mean) in enumerate(rows):
        parts.append(
            text(LABELS, TOP + number * ROW, name, "mean" if is_mean else "", "end")
        )
    for number, result in enumerate(results):
        parts += draw_panel(result, LABELS + 10 + number * PANEL)
    legend = "The faster peer's time over Sarek's, on a logarithmic scale"
    parts.append(text(10, height - 8, legend, "note"))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
    return "\n".join([head, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="JSON from sarek-bench")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    results = [
        each for path in options.results for each in json.loads(path.read_text())
    ]
    if len({tuple(row[0] for row in list_rows(result)) for result in results}) != 1:
        parser.error("the results must be of the same kernels")
    options.output.write_text(draw(results), encoding="utf-8")


if __name__ == "__main__":
    main()
