"""Writes the inputs that each fuzz target starts from, into a folder of its name."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
LONGEST_SOURCE = 3000


def make_sources():
    """The tests' and the manual's MLIR, without its comments."""
    texts = []
    for path in sorted([*ROOT.glob("test/**/*.mlir"), *ROOT.glob("bench/**/*.mlir")]):
        texts += path.read_text().split("// -----")
    for path in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(r"```mlir\n(.*?)```", path.read_text(), re.DOTALL)
    bare = [re.sub(r"(?m)^\s+|\s*//.*", "", text).encode() for text in texts]
    return [text for text in bare if len(text) <= LONGEST_SOURCE]


def make_arrays():
    inner = [("flag", "?"), ("z", ">c8")]
    record = [("größe", "u1"), ("inner", inner), ("grid", "<i2", (2, 3))]
    dtypes = ["<f4", ">i8", "?", "f2", "i4,f8", record, np.dtype(record, align=True)]
    for at, dtype in enumerate(dtypes):
        for shape in [(), (0, 2), (2, 3)]:
            file = io.BytesIO()
            array = np.ones(shape, dtype, order="CF"[at % 2])
            np.lib.format.write_array(file, array, version=(at % 3 + 1, 0))
            yield file.getvalue()


def make_bundles():
    for source in ["examples/bundle/saxpy.mlir", "test/fuzz/Inputs/pipeline.mlir"]:
        command = ["sarek-translate", "--sarek-to-bundle", "--arch=x86-64", "-"]
        yield subprocess.check_output(command, input=(ROOT / source).read_bytes())


def make_values():
    texts = [
        "4,8,1",
        "0=out.npy",
        "(1,2.5,true)",
        "u8\n0xff",
        "i64\n-9223372036854775808",
        "bf16\n-inf",
        "f16\n6.1e-5",
        "c64\n(1,nan)",
        "Point{x:f32,y:[2]i16}\n(1.5,[2,3])",
        "Shape<circle:f64,empty>\ncircle(2.5)",
        "(bool,u32)\n(false,7)",
    ]
    return [text.encode() for text in texts]


def main():
    for name, inputs in {
        "syntax": make_sources(),
        "npy": make_arrays(),
        "bundle": make_bundles(),
        "cache": [bytes(size) for size in range(40)],
        "values": make_values(),
    }.items():
        folder = Path(sys.argv[1], name)
        folder.mkdir(parents=True, exist_ok=True)
        for at, data in enumerate(inputs):
            (folder / f"seed-{at}").write_bytes(data)


if __name__ == "__main__":
    main()
