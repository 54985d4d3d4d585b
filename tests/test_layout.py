"""The layout of the source, as docs/architecture.md gives it."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter
from functools import cache
from importlib.metadata import version

import pytest

from tests.conftest import ROOT

PACKAGE = ROOT / "tfrwidget"
LAYERS = [
    {"_widget", "_cli"},
    {"_api"},
    {"_render"},
    {"_analysis", "_protocol"},
    {"_trace", "_debug", "_compare", "_output"},
    {"_faults"},
    {"_codegen"},
    {"_stats", "_query"},
    {"_scan"},
    {"_schema"},
    {"_protos"},
    {"_records"},
    {"_storage"},
    {"_base"},
]
"""A package may import those on later lines, and none on its own line."""
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}
JUPYTER = {"anywidget", "ipywidgets", "traitlets", "IPython"}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}


@cache
def tree(module):
    return ast.parse(FILES[module].read_text("utf-8"))


def imported_names(module):
    """Each (module, name) that it imports: also inside functions, and only for type checking."""
    package = FILES[module].relative_to(ROOT).parent.parts
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            source = ".".join(filter(None, [*base, node.module]))
            for alias in node.names:
                inner = f"{source}.{alias.name}"
                yield (inner, "") if inner in FILES else (source, alias.name)


def imports(module):
    return {source for source, _ in imported_names(module)}


def package_of(module):
    """None for the modules at the top, which may import any package."""
    name = [*module.split("."), ""][1]
    return name if name and (PACKAGE / name).is_dir() else None


def test_every_package_has_a_place():
    assert set(filter(None, map(package_of, FILES))) <= DEPTH.keys()


def test_imports_point_down():
    wrong = [
        f"{module} imports {other}"
        for module in FILES
        if (mine := package_of(module))
        for other in sorted(imports(module) & FILES.keys())
        if (theirs := package_of(other)) != mine and DEPTH.get(theirs, -1) <= DEPTH[mine]
    ]
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports(module) & FILES.keys() for module in FILES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == FILES.keys()


def test_no_private_name_is_imported():
    """Ruff's rule for this passes over relative imports."""
    found = [(m, name) for m in FILES for _, name in imported_names(m) if name.startswith("_")]
    assert found == []


def test_only_the_widget_knows_jupyter():
    users = [m for m in FILES if JUPYTER & {name.split(".")[0] for name in imports(m)}]
    assert set(map(package_of, users)) == {"_widget"}


@pytest.mark.parametrize("name", ["Scan", "SpreadScan"])
def test_only_the_scanner_starts_scans(name):
    starters = {
        module
        for module in FILES
        for node in ast.walk(tree(module))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name
    }
    assert {m for m in starters if package_of(m) != "_scan"} == {"tfrwidget._analysis.scanner"}


def test_reading_imports_nothing_that_it_does_not_use():
    """These packages take a third of the time to import, and so wait for their first use."""
    code = "import sys, tfrwidget; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    packages = {package_of(name) for name in loaded if name in FILES}
    assert "_scan" in packages
    assert not packages & {"_debug", "_compare", "_codegen", "_trace", "_widget"}
    # It takes 3 MB, and NumPy 1 always imports it.
    assert "numpy.random" not in loaded or version("numpy").startswith("1.")


def test_no_package_holds_over_a_fifth_of_the_source():
    lines = Counter()
    for module, path in FILES.items():
        lines[package_of(module)] += len(path.read_text("utf-8").splitlines())
    assert {name: count for name, count in lines.items() if 5 * count > lines.total()} == {}
