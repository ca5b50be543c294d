"""Draws speed-ups as an SVG chart, with one panel for each device of each file.

The files are the JSON of `scripts/bench apps`, or else of `sarek-bench`.
"""

import argparse
import json
import math
import statistics
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

ROW = 17
LABELS = 110
PANEL = 290
BARS = 210
TOP = 74
#: Every panel's scale spans at least these speed-ups.
LOWEST, HIGHEST = 0.5, 2.0
STYLE = (
    "text{font:12px sans-serif;fill:#222}.note{fill:#666;font-size:11px}"
    ".mean{font-weight:bold}.faster{fill:#2a7ab0}.slower{fill:#c8553d}"
)
BACKENDS = {"cpu": "CPU", "cuda": "CUDA", "opencl": "OpenCL", "vulkan": "Vulkan"}


class Bar(NamedTuple):
    name: str
    #: None if there is no result, or a wrong one.
    speedup: float | None
    is_mean: bool = False


class Panel(NamedTuple):
    title: str
    notes: list[str]
    #: Sets of bars, each of which ends with its mean.
    groups: list[list[Bar]]

    @property
    def rows(self) -> list[Bar]:
        """The bars, with a blank row between groups."""
        return [bar for group in self.groups for bar in [Bar("", None), *group]][1:]


def read_kernels(result: dict[str, Any]) -> Panel:
    """The panel for one device of `sarek-bench`."""
    groups = [
        [Bar(row["name"], row.get("speedup")) for row in result[name]["kernels"]]
        + [Bar("geometric mean", result[name].get("geometric_mean"), is_mean=True)]
        for name in ("yardstick", "others")
        if name in result
    ]
    title = f"{result['device'].partition(':')[0]}: {result['hardware']['name']}"
    peers = list(result["contenders"])[2:]
    against = "against " + "the faster of " * (len(peers) > 1) + " and ".join(peers)
    return Panel(title, [against], groups)


def split(rows: list[dict[str, Any]], key: str) -> list[list[dict[str, Any]]]:
    values = dict.fromkeys(row[key] for row in rows)
    return [[row for row in rows if row[key] == value] for value in values]


def read_applications(rows: list[dict[str, Any]]) -> Panel:
    """The panel for one device of `scripts/bench apps`."""
    groups = []
    for group in split(rows, "set"):
        bars = [
            Bar(row["name"], row["speedup"] if row["right"] else None) for row in group
        ]
        speedups = [bar.speedup for bar in bars if bar.speedup]
        is_whole = len(speedups) == len(bars)
        mean = statistics.geometric_mean(speedups) if is_whole else None
        groups.append([*bars, Bar("geometric mean", mean, is_mean=True)])
    first = rows[0]
    title = BACKENDS.get(first["device"].partition(":")[0], first["device"])
    if threads := first["threads"]:
        title += f", {threads} core" + "s" * (threads > 1)
    return Panel(title, [first["hardware"], f"against {first['against']}"], groups)


def read_panels(path: Path) -> list[Panel]:
    entries = json.loads(path.read_text())
    if all("set" in entry for entry in entries):
        return [read_applications(rows) for rows in split(entries, "device")]
    return [read_kernels(result) for result in entries]


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def draw_panel(panel: Panel, left: float) -> list[str]:
    rows = panel.rows
    ends = [LOWEST, HIGHEST, *(bar.speedup for bar in rows if bar.speedup)]
    lowest, highest = min(ends), max(ends)

    def place(speedup: float) -> float:
        return left + BARS * math.log(speedup / lowest) / math.log(highest / lowest)

    parts = [text(left, 22, panel.title[:42], "mean")]
    for number, note in enumerate(panel.notes):
        parts.append(text(left, 38 + 14 * number, note[:50], "note"))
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


def draw(panels: list[Panel]) -> str:
    rows = panels[0].rows
    width = LABELS + PANEL * len(panels)
    height = TOP + (len(rows) + 1) * ROW
    parts = [
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for number, (name, _, is_mean) in enumerate(rows):
        parts.append(
            text(LABELS, TOP + number * ROW, name, "mean" if is_mean else "", "end")
        )
    for number, panel in enumerate(panels):
        parts += draw_panel(panel, LABELS + 10 + number * PANEL)
    legend = "The peer's time over Sarek's, on a logarithmic scale"
    parts.append(text(10, height - 8, legend, "note"))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
    return "\n".join([head, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="JSON files")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    panels = [panel for path in options.results for panel in read_panels(path)]
    if len({tuple(bar.name for bar in panel.rows) for panel in panels}) != 1:
        parser.error("the results must be of the same workloads")
    options.output.write_text(draw(panels), encoding="utf-8")


if __name__ == "__main__":
    main()
