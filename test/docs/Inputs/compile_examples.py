"""Compiles the MLIR examples of Markdown pages."""

import re
import subprocess
import sys
from pathlib import Path

folder, *pages = map(Path, sys.argv[1:])
examples = [
    text
    for page in pages
    for text in re.findall(r"```mlir\n(.*?)```", page.read_text(), re.DOTALL)
]
for number, text in enumerate(examples):
    path = folder / f"example{number}.mlir"
    path.write_text(text)
    commands = [["sarek-opt", "--sarek-check-convergence"]]
    if "sarek.kernel" in text:
        types = ["--types=u32"] * bool(re.search(r"sarek\.kernel @\w+<", text))
        commands += [
            ["sarek-translate", f"--sarek-to-{target}", *types]
            for target in ("ptx", "object")
        ]
    for command in commands:
        subprocess.run([*command, path], check=True, stdout=subprocess.DEVNULL)
print(f"compiled {len(examples)} examples")
