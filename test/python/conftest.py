"""Fixtures for all of Python's tests. `-k cuda` selects one device's tests."""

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


def find_device(backend):
    try:
        return sk.device(backend)
    except sk.LaunchError as error:
        if backend in os.environ.get("SAREK_TEST_REQUIRE", "").split(","):
            pytest.fail(f"SAREK_TEST_REQUIRE names {backend}: {error}")
        pytest.skip(str(error))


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
