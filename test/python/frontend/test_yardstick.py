"""The yardstick kernels in Python give the same bits as their ports in MLIR."""

import runpy
from pathlib import Path

FOLDER = Path(__file__).parents[3] / "bench/python"


def test_same_bits(cpu, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    ports = runpy.run_path(FOLDER / "ports.py")
    names, data = ports["list_kernels"](), ports["Data"](scale=0)
    rows = [ports["compare"](name, data.workload(name), 1, min) for name in names]
    assert len(rows) == 16
    assert [row["name"] for row in rows if not row["same_bits"]] == []
