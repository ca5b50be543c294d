"""Runs every Python example of the README and the manual, and `scripts/run`'s.

The blocks of a page run in order, and share their names. A block that imports an
optional library, or mentions "cuda", stands alone. One whose last line ends in
`# raises sk.NAME` must raise that. A block of another language that opens with a
comment naming a file is saved as that file.
"""

import re
import runpy
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import sarek as sk

ROOT = Path(__file__).parents[2]
OPTIONAL = re.compile(r"^(?:import|from) (torch|cupy|jax|dask|distributed)\b", re.M)


def read_blocks(page):
    """The line, language and text of each fenced block."""
    text = page.read_text()
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        yield text.count("\n", 0, block.start(2)), block[1], block[2]


def list_examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        together = []
        for line, language, text in read_blocks(page):
            if language == "python" and (OPTIONAL.search(text) or '"cuda' in text):
                yield pytest.param(page, [(line, text)], id=f"{page.name}:{line}")
            elif language == "python":
                together.append((line, text))
        if together:
            yield pytest.param(page, together, id=page.name)


@pytest.mark.parametrize("page, blocks", list(list_examples()))
def test_example(page, blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _, language, text in read_blocks(page):
        if language != "python" and (name := re.match(r"// ([\w-]+\.\w+)", text)):
            Path(name[1]).write_text(text)
    scope = {"__name__": "__main__", "np": np, "sk": sk}
    for line, text in blocks:
        for module in OPTIONAL.findall(text):
            pytest.importorskip(module)
        if '"cuda' in text and all(d.backend != "cuda" for d in sk.devices()):
            pytest.skip("the example needs a CUDA device")
        file = tmp_path / f"{page.stem}_{line}.py"
        file.write_text("\n" * line + text)
        code = compile(file.read_text(), file, "exec")
        if expected := re.search(r"# raises sk\.(\w+)\n\Z", text):
            with pytest.raises(getattr(sk, expected[1])):
                exec(code, scope)
        else:
            exec(code, scope)
    sk.synchronize()


def test_mandelbrot(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mandelbrot.py", str(tmp_path / "set.png")])
    runpy.run_path(ROOT / "examples/python/mandelbrot.py", run_name="__main__")
    assert f"device: {sk.device().id}" in capsys.readouterr().out
    png = (tmp_path / "set.png").read_bytes()
    width, height, *_, size = struct.unpack(">IIB8sI", png[16:37])
    assert png[41 + size : 45 + size] == struct.pack(
        ">I", zlib.crc32(png[37 : 41 + size])
    )
    rows = np.frombuffer(zlib.decompress(png[41 : 41 + size]), "u1").reshape(height, -1)
    black = ~rows[:, 1:].reshape(height, width, 3).any(axis=2)
    # The picture is 3.4 wide, and the set's area is about 1.507.
    assert 1.50 < black.sum() * (3.4 / width) ** 2 < 1.52
