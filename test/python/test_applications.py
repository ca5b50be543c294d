"""The applications of the benchmark give the results of their OpenMP peers."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
APPS = ROOT / "bench/apps"
MAIN = f"import sys; sys.path.append({str(APPS)!r}); import apps; apps.main()"


def list_chart_texts(results):
    chart = results.with_suffix(".svg")
    command = [sys.executable, ROOT / "scripts/chart.py", results, "-o", chart]
    subprocess.run(command, check=True)
    return [node.text for node in ElementTree.parse(chart).iterfind("{*}text")]


def test_results_agree_with_openmp_and_can_be_drawn(run_python, tmp_path):
    run_python(MAIN, "--small", "--json=rows.json")
    rows = json.loads((tmp_path / "rows.json").read_text())
    assert len(rows) == len(list(APPS.glob("workloads/[a-z]*.py")))
    assert [row["name"] for row in rows if not row["right"]] == []

    texts = list_chart_texts(tmp_path / "rows.json")
    assert texts.count("geometric mean") == len({row["set"] for row in rows}) == 2
    for row in rows:
        assert row["name"] in texts and f"{row['speedup']:.2f}\u00d7" in texts


def test_devices_share_the_run_of_their_peer(run_python, tmp_path):
    devices = "--device=cpu", "--device=interpreter"
    run_python(MAIN, "--small", "--only=equalize", *devices, "--json=rows.json")
    first, second = json.loads((tmp_path / "rows.json").read_text())
    assert (first["device"], second["device"]) == ("cpu:0", "interpreter:0")
    assert first["right"] and second["right"] and first["peer"] == second["peer"]
