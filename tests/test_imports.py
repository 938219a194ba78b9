"""Which package may import which."""

import ast
import graphlib
import re

import pytest

from tests.support import ROOT, python

PACKAGE = ROOT / "checker" / "warpwise"
ORDER = [
    "hardware",
    "diagnostics",
    "layout",
    "staging",
    "ptx",
    "tensor",
    "source",
    "sim",
    "analysis",
    "gpu",
    "profiler",
    "host",
    "puzzle",
    "course",
    "judge",
    "workspace",
    "viz",
    "grading",
    "tools",
    "simulation",
    "profiling",
    "exercises",
    "lessons",
    "__init__",
    "site",
    "cli",
    "__main__",
]
SIM_ORDER = [
    "frontend",
    "ordering",
    "state",
    "explain",
    "sync",
    "core",
    "checks",
    "observers",
    "sampling",
    "run",
]
"""The other modules of `sim` are plain data, and come before all of these."""
HOOKS = {
    ("layout.constant", "gpu.staged"),  # numba asks for a layout's type
    ("ptx.tma", "gpu.tensor_maps"),  # numba asks for a tensor map's type, and its memory on the card
    ("layout.display", "viz.views.layouts.picture"),  # a notebook asks for a layout's picture
}


def imports(node, lazy=False):
    """Each name that is imported, and whether that is put off: inside a function, or for annotations."""
    match node:
        case ast.Import(names=names):
            yield from ((alias.name, lazy) for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            assert level == 0, "imports are absolute"
            yield from ((f"{module}.{alias.name}", lazy) for alias in names)
        case ast.FunctionDef() | ast.If(test=ast.Name(id="TYPE_CHECKING")):
            lazy = True
    for child in ast.iter_child_nodes(node):
        yield from imports(child, lazy)


def module_of(name):
    """The module of the package that holds what is imported under this name."""
    path = PACKAGE.joinpath(*name.split(".")[1:])
    while not (path.with_suffix(".py").exists() or path.is_dir()):
        path = path.parent
    return ".".join((path / "__init__" if path.is_dir() else path).relative_to(PACKAGE).parts)


ARROWS = {
    (".".join(path.relative_to(PACKAGE).with_suffix("").parts), module_of(name), lazy)
    for path in PACKAGE.rglob("*.py")
    for name, lazy in imports(ast.parse(path.read_bytes()))
    if name.split(".")[0] == "warpwise"
}


def height(module):
    package, _, inside = module.partition(".")
    folder = inside.partition(".")[0]
    if package == "sim" and folder == "__init__":
        return ORDER.index(package), len(SIM_ORDER)
    return ORDER.index(package), SIM_ORDER.index(folder) if package == "sim" and folder in SIM_ORDER else -1


def test_lazy_imports_are_told_from_others():
    code = "import a\ntry:\n    from b import c\nfinally:\n    def hook():\n        import d"
    assert list(imports(ast.parse(code))) == [("a", False), ("b.c", False), ("d", True)]


def test_only_the_listed_hooks_reach_up_and_only_when_called():
    upward = {arrow for arrow in ARROWS if height(arrow[1]) > height(arrow[0])}
    assert upward == {(importer, imported, True) for importer, imported in HOOKS}


def test_no_modules_import_each_other_in_a_circle():
    graph = {}
    for importer, imported, _ in ARROWS:
        if (importer, imported) not in HOOKS:
            graph.setdefault(importer, set()).add(imported)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(graph) > 100


@pytest.mark.parametrize("package", sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")))
def test_the_architecture_names_every_package(package):
    assert f"| `{package}/` |" in (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def test_the_files_that_the_contributors_pages_name_exist():
    text = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("architecture.md", "extending.md"))
    named = set(re.findall(r"`((?:\w+/)+\w+\.py)`", text))
    assert len(named) > 20
    assert [name for name in named if not any((top / name).exists() for top in (PACKAGE, ROOT))] == []


def test_checking_imports_neither_jupyter_nor_matplotlib():
    result = python("-X", "importtime", "-m", "warpwise", "check", 12, "--solution", "--cpu")
    assert result.returncode == 0
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not [name for name in imported if name.lower().startswith(("jupy", "ipy", "nb", "matplotlib"))]
