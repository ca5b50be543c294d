"""Prints each include that breaks the layers, and each link that leads nowhere."""

import re
import sys
from pathlib import Path

# What each library of the compiler may include, as docs/design.md lists it.
USES = {
    "Dialect": "",
    "Analysis": "Dialect",
    "Transforms": "Analysis",
    "Optimize": "Analysis",
    "Fusion": "Transforms",
    "Import": "Transforms",
    "Host": "Transforms",
    "Conversion": "Analysis",
    "Target": "Conversion Transforms Optimize",
    "Compiler": "Target Fusion Import Host",
    "Embedding": "Compiler",
    "Interpreter": "Dialect",
    "Engine": "Compiler Interpreter",
    "Pipeline": "Engine",
    "CAPI": "Pipeline",
}
WITHOUT_LLVM = ["runtime", "python", "tools/sarek-run", "tools/sarek-translate"]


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
    problems = [*check_layers(Path(sys.argv[1])), *check_links(Path(sys.argv[1]))]
    print(*problems, f"{len(problems)} problems", sep="\n")
