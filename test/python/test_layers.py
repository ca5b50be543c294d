"""The package's imports follow the layers of docs/design.md, and have no cycle.

Every import counts: one inside a function, and one for the type checker alone, too.
"""

import ast
import graphlib
import pkgutil
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python/sarek"
#: The translator's folders, the lowest first.
FOLDERS = ["ir", "operations", "inference", "calls", "syntax", "library", "kernels"]
#: Each layer may import itself and those before it.
LAYERS = ["base", "definitions", "language", *FOLDERS, "entry points", "host"]
BASE = ["_native", "errors", "interface", "introspection", "locks"]


def read_imports(package):
    """For each module, the modules of the package that it imports."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py*")
        if path.suffix != ".pyc"
    }
    graph = {name.removesuffix(".__init__"): set() for name in paths}
    for name, path in paths.items():
        found = graph[name.removesuffix(".__init__")]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names} & graph.keys()
            elif isinstance(node, ast.ImportFrom):
                written = "." * node.level + (node.module or "")
                source = resolve_name(written, name.rpartition(".")[0])
                members = [f"{source}.{alias.name}" for alias in node.names]
                found |= {x if x in graph else source for x in members} & graph.keys()
    return graph


def find_layer(module):
    match module.split(".")[1:]:
        case ["frontend"]:
            return "entry points"
        case ["frontend", part] if (PACKAGE / "frontend" / f"{part}.py").exists():
            return "definitions"
        case ["frontend", folder, *_]:
            return folder
        case ["language"] | ["tile"]:
            return "language"
        case [name] if name in BASE:
            return "base"
    return "host"


def test_no_module_imports_a_higher_layer():
    graph = read_imports(PACKAGE)
    assert {find_layer(module) for module in graph} == set(LAYERS)
    upward = [
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in others
        if LAYERS.index(find_layer(other)) > LAYERS.index(find_layer(module))
    ]
    assert not upward


def test_there_is_no_cycle():
    graphlib.TopologicalSorter(read_imports(PACKAGE)).prepare()


@pytest.mark.parametrize(
    "back",
    [
        "from . import a",
        "import p.a",
        "def f():\n    from .a import x",
        "if TYPE_CHECKING:\n    from p.a import x",
    ],
)
def test_a_cycle_is_found_however_it_is_written(tmp_path, back):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("from .b import y")
    (package / "b.py").write_text(back)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(read_imports(package)).prepare()


def test_importing_the_package_leaves_out_the_translator(run_python):
    loaded = run_python("import sys, sarek; print(*sys.modules)").stdout.split()
    layers = {find_layer(name) for name in loaded if name.startswith("sarek.")}
    assert "host" in layers and not layers & set(FOLDERS)


@pytest.mark.parametrize(
    "name",
    """
    frontend.annotations:ArrayAnnotation frontend.annotations:ConstAnnotation
    frontend.classes:_find_class frontend.classes:_fill_class frontend.classes:Instance
    frontend.function:Definition frontend.function:Function frontend.source:Source
    frontend.pickling:_make_empty frontend.pickling:_fill_function
    frontend.pickling:_import frontend.types:RecordType frontend.types:VariantType
    frontend.types:FixedArrayType frontend.types:F32 kernels:Kernel modules:_restore
    pipelines:Pipeline scopes:device tracing:temp vectors:_restore
    """.split(),  # noqa: SIM905
)
def test_what_released_pickles_name_is_still_there(name):
    assert pkgutil.resolve_name(f"sarek.{name}")
