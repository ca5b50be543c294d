"""Prints each break of the layers, and each link that leads nowhere."""

import re
import sys
from pathlib import Path

# What each library of the compiler may include, as docs/design.md lists it.
USES = {
    "Dialect": "",
    "Analysis": "Dialect",
    "Transforms": "Analysis",
    "Optimize": "Analysis",
    "Tiles": "Optimize",
    "Proof": "Analysis",
    "Fusion": "Transforms",
    "Import": "Transforms",
    "Host": "Transforms",
    "Conversion": "Analysis",
    "Target": "Conversion Transforms Tiles",
    "Compiler": "Target Fusion Import Host Proof",
    "Embedding": "Compiler",
    "Interpreter": "Dialect",
    "Engine": "Compiler Interpreter",
    "Pipeline": "Engine",
    "CAPI": "Pipeline",
}
WITHOUT_LLVM = ["runtime", "python", "tools/sarek-run", "tools/sarek-translate"]

# A back end has one folder in each of these, and only those folders name it.
BACKEND_HOMES = ["lib/Target", "runtime/backends"]
# Names of their kinds of code count too.
CODE_NAMES = "ptx|nvvm|nvrtc|spir-?v|glsl|(?<![a-z])msl"
# Why a file may name a back end all the same. Comments always may.
MAY_NAME_BACKENDS = {
    "include/sarek-c/Engine.h": "the C API has constants for formats",
    "lib/Engine/Translate.cpp": "it pairs those constants with the formats' names",
    "runtime/include/sarek-runtime/External.h": "it has constants for languages",
    "lib/Dialect/FunctionOps.cpp": "the verifier checks inline PTX without a target",
    "runtime/core/Stream.cpp": "a message says whose streams can be wrapped",
    "python/native/Launch.cpp": "its help gives a format as an example",
    "tools/sarek-run/Main.cpp": "its help lists the endings of external sources",
}
# The Python package exchanges arrays and streams with libraries for CUDA, and
# DLPack's name for the host's memory is "cpu".
PYTHON_MAY_NAME = {"cuda", '"cpu"'}


def get_reach(layer):
    return {layer}.union(*map(get_reach, USES[layer].split()))


def list_includes(folder):
    for path in sorted([*folder.rglob("*.cpp"), *folder.rglob("*.h")]):
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
            yield path, header


def check_layers(root):
    for folder in sorted(path for path in (root / "lib").iterdir() if path.is_dir()):
        reach = get_reach(folder.name)
        for side in (folder, root / "include/sarek" / folder.name):
            for path, header in list_includes(side):
                first, _, rest = header.partition("/")
                if first == "sarek" and rest.partition("/")[0] not in reach:
                    yield f"{path} includes {header}"
                if first == "sarek-runtime" and "Engine" not in reach:
                    yield f"{path} includes {header}"
    for name in WITHOUT_LLVM:
        for path, header in list_includes(root / name):
            if header.startswith(("llvm/", "mlir/", "sarek/")):
                yield f"{path} includes {header}"


def read_code(path):
    """The text of a source file, without its comments and docstrings."""
    comments = r'""".*?"""|#[^\n]*' if path.suffix == ".py" else r"//[^\n]*|/\*.*?\*/"
    return re.sub(comments, "", path.read_text(), flags=re.S)


def check_backend_names(root):
    homes = [root / home for home in BACKEND_HOMES]
    names = {path.parent.name.lower() for path in homes[0].glob("*/CMakeLists.txt")}
    # "CPU" is also a kind of hardware, so only the back end's own spellings count.
    cpu = r'"cpu"|cpu_?(?:backend|target)|(?:Target|backends)/cpu'
    pattern = "|".join([*sorted(names - {"cpu"}), cpu, CODE_NAMES])
    for top in ("include", "lib", "runtime", "python", "tools"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in (".h", ".cpp", ".py"):
                continue
            code, allowed = read_code(path), PYTHON_MAY_NAME if top == "python" else ()
            if own := next((up for up in path.parents if up.parent in homes), None):
                # Back ends may speak of each other, but share no code directly.
                others = "|".join(sorted(names - {own.name.lower()}))
                found = re.findall(rf'#include "(?:.*/)?({others})/', code, re.I)
            else:
                found = re.findall(pattern, code, re.I)
            found = sorted({name.lower() for name in found}.difference(allowed))
            if bool(found) != (str(path.relative_to(root)) in MAY_NAME_BACKENDS):
                yield f"{path} names {', '.join(found) or 'no back end, but is listed'}"


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def check_links(root):
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                yield f"{page} links to {link}"


if __name__ == "__main__":
    checks = [check_layers, check_backend_names, check_links]
    problems = [problem for check in checks for problem in check(Path(sys.argv[1]))]
    print(*problems, f"{len(problems)} problems", sep="\n")
