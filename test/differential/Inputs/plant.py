"""Plants one fault at a time in a copy of the engine, for the comparison to find."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from plants import COMPILER, PROOF

ROOT = Path(__file__).parents[3]
FAULTS = COMPILER | PROOF
GROUPS = {"compiler": COMPILER, "proof": PROOF}


def plant(fault):
    """Gives the fault's source file, and that file's text with the fault."""
    name, right, wrong = FAULTS[fault]
    source = ROOT / name
    if source.read_text().count(right) != 1:
        sys.exit(f"{source} must have '{right}' exactly once")
    return source, source.read_text().replace(right, wrong)


def build_engine(build, fault, folder):
    """Links the faulty object first, so that its twin stays in the archive."""
    source, text = plant(fault)
    copy = folder / "Faulty.cpp"
    copy.write_text(text)
    commands = json.loads((build / "compile_commands.json").read_text())
    (command,) = (one["command"] for one in commands if one["file"] == str(source))
    flags = command.partition(" -o ")[0]
    compile_it = f"{flags} -w -I{source.parent} -o {folder}/Faulty.o -c {copy}"
    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "-s", "lib/libsarek.so"], cwd=build, text=True
    )
    link = steps.replace(
        "-o lib/libsarek.so", f"-o {folder}/libsarek.so {folder}/Faulty.o"
    )
    subprocess.run(f"{compile_it} && {link}", shell=True, cwd=build, check=True)
    return folder / "libsarek.so"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "faults", nargs="*", help=f"some of {', '.join(GROUPS | FAULTS)}"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--count", default="1000", help="the most kernels to try")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="only find the lines")
    options = parser.parse_args()
    names = options.faults or GROUPS
    faults = [fault for name in names for fault in GROUPS.get(name, [name])]
    if unknown := [fault for fault in faults if fault not in FAULTS]:
        parser.error(f"there is no fault {unknown[0]}")
    if options.list:
        for fault in faults:
            print(f"{fault}: {plant(fault)[0]}")
        return
    compare = [sys.executable, Path(__file__).with_name("compare.py"), "--fail-fast"]
    jobs, missed = f"--jobs={options.jobs}", False
    for fault in faults:
        # Only a bundle chooses its code by a premise.
        mode = ["cpu+bundle", "--indices"] if fault in PROOF else ["--warps=whole"]
        with tempfile.TemporaryDirectory() as folder:
            engine = build_engine(options.build, fault, Path(folder))
            report = subprocess.run(
                [*compare, "0", options.count, "cpu", "cpu+plan", *mode, jobs],
                env={**os.environ, "LD_PRELOAD": str(engine)},
                stdout=subprocess.PIPE,
                text=True,
            ).stdout
        is_caught = bool(re.match(r"seed \d+: cpu", report))
        missed |= not is_caught
        first = report.partition("\n")[0]
        print(f"{fault}: {'caught' if is_caught else 'MISSED'}: {first}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
