"""Fixtures for all of Python's tests. `-k cuda` selects one device's tests."""

import importlib
import os
import subprocess
import sys
import textwrap

import pytest

import sarek as sk

BACKENDS = ["cpu", "interpreter", "opencl", "vulkan", "cuda"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Each run compiles anew, and leaves the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAREK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


def skip_unless_required(name, error):
    if name in os.environ.get("SAREK_TEST_REQUIRE", "").split(","):
        pytest.fail(f"SAREK_TEST_REQUIRE names {name}: {error}")
    pytest.skip(str(error))


def find_device(backend):
    try:
        return sk.device(backend)
    except sk.LaunchError as error:
        skip_unless_required(backend, error)


@pytest.fixture
def torch():
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        skip_unless_required("torch", error)


def pytest_itemcollected(item):
    """`scripts/test` runs the tests with this mark in the Python that has PyTorch."""
    if "torch" in item.fixturenames:
        item.add_marker("torch")


@pytest.fixture(params=BACKENDS)
def device(request):
    """Runs the test on each device."""
    with find_device(request.param) as chosen:
        yield chosen
        sk.synchronize()


@pytest.fixture
def cpu():
    with find_device("cpu") as chosen:
        yield chosen


@pytest.fixture
def run_python(tmp_path):
    """Runs source as a script in a new process, and returns its result."""

    def run(source, *arguments, check=True, **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        done = subprocess.run(
            [sys.executable, script, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"SAREK_DEVICE": "cpu"} | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run
