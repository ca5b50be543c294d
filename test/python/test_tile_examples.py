"""The tile examples check themselves, and their benchmark checks every side."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["fused_product", "flash_attention"])
def test_example_agrees_with_numpy(name, device, capsys):
    path = ROOT / f"examples/python/{name}.py"
    runpy.run_path(path, run_name="__main__")
    assert f"agrees with NumPy on {device.id}" in capsys.readouterr().out
    assert len(path.read_text().splitlines()) < 40


def run_benchmark(tmp_path, *options):
    file = tmp_path / "rows.json"
    script = ROOT / "bench/tiles/tiles.py"
    command = [sys.executable, "-B", script, "--small", "--warm=0", f"--json={file}"]
    done = subprocess.run([*command, *options], capture_output=True, text=True)
    return done, json.loads(file.read_text())


def test_benchmark_checks_each_side(tmp_path):
    only = "--only=f32-1000,f32-batch,causal-f32"
    done, rows = run_benchmark(tmp_path, only, "--shapes=32x32x16/64")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [list(row["best"]) for row in rows] == [
        ["Sarek", "NumPy"],
        ["Sarek", "NumPy"],
        ["Sarek", "NumPy", "NumPy-blocked"],
    ]
    assert all(0 < one["error"] < 1e-4 for row in rows for one in row["candidates"])
    assert "float32 product, against NumPy: geometric mean of 2" in done.stdout


def test_benchmark_goes_on_after_a_failed_row(tmp_path):
    only = "--only=f32-1000,f32-batch"
    done, rows = run_benchmark(tmp_path, only, "--shapes=32x32x16/1000000")
    assert done.returncode == 1
    assert [row["failure"].split(":")[0] for row in rows] == ["LaunchError"] * 2
    assert "f32-1000, f32-batch failed" in done.stdout
