"""The applications of the benchmark give the results of their OpenMP peers."""

import json
from pathlib import Path

APPS = Path(__file__).parents[2] / "bench/apps"


def test_results_agree_with_openmp(run_python, tmp_path):
    source = f"import sys; sys.path.append({str(APPS)!r}); import apps; apps.main()"
    run_python(source, "--small", "--json=rows.json")
    rows = json.loads((tmp_path / "rows.json").read_text())
    assert len(rows) == len(list(APPS.glob("workloads/[a-z]*.py")))
    assert [row["name"] for row in rows if not row["right"]] == []
