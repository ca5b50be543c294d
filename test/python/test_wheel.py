"""Installs the wheel that SAREK_TEST_WHEEL names, and uses it outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WHEEL = os.environ.get("SAREK_TEST_WHEEL")
#: What every manylinux system has.
SYSTEM = r"linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so"

pytestmark = pytest.mark.skipif(
    not WHEEL, reason="SAREK_TEST_WHEEL does not name a wheel from scripts/wheel"
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", WHEEL], check=True)
    return folder


def run(home, *command):
    """With nothing on the path but the environment: no compiler, and no LLVM."""
    environment = {"PATH": str(home / "bin"), "HOME": str(home)}
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def first_example(language):
    readme = (ROOT / "README.md").read_text()
    return re.search(rf"^```{language}\n(.*?)^```", readme, re.M | re.S)[1]


def test_it_is_small_and_self_contained(home):
    assert "manylinux" in Path(WHEEL).name and Path(WHEEL).stat().st_size < 60e6
    (package,) = home.glob("lib/*/site-packages/sarek")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    binaries = [*package.glob("*.so"), *package.glob("bin/*")]
    assert len(binaries) == 4
    for binary in binaries:
        for line in subprocess.check_output(["ldd", binary], text=True).splitlines():
            assert str(home) in line or re.search(SYSTEM, line), line


def test_the_readme_example(home):
    where = "\nprint(sk.__file__)"
    (home / "example.py").write_text(first_example("python") + where)
    assert str(home) in run(home, "python", "example.py")


def test_the_commands(home):
    (home / "kernel.mlir").write_text(first_example("mlir"))
    assert "cpu:0" in run(home, "sarek-run", "--list-devices")
    assert ".entry" in run(home, "sarek-translate", "--sarek-to-ptx", "kernel.mlir")
    assert "gpu.func" in run(home, "sarek-opt", "--sarek-lower-to-gpu", "kernel.mlir")
