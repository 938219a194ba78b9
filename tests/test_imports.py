"""Which package may import which."""

import ast

import pytest

from tests.support import ROOT, python

ORDER = ["layout", "staging", "ptx", "tensor", "source", "sim", "gpu", "course", "draw", "explore", "cli"]
PACKAGE = ROOT / "checker" / "warpwise"
PACKAGES = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
HOOKS = {
    "layout/constant.py": "gpu.staged",
    "layout/display.py": "draw.layouts",
    "ptx/tma.py": "gpu.tensor_maps",
    "sim/run.py": "explore.showing gpu.compiler gpu.resources",
}
"""The later modules that a file imports inside a function, or for its annotations."""


def imported_at_once(node):
    """The modules that importing this code imports. Imports inside functions are lazy hooks."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            assert level == 0, "imports are absolute"
            yield from (f"{module}.{alias.name}" for alias in names)
        case ast.FunctionDef() | ast.If(test=ast.Name(id="TYPE_CHECKING")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from imported_at_once(child)


def test_lazy_imports_are_told_from_others():
    code = "import a\ntry:\n    from b import c\nfinally:\n    def hook():\n        import d"
    assert list(imported_at_once(ast.parse(code))) == ["a", "b.c"]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_those_before_it(package):
    allowed = [["warpwise", name] for name in ORDER[: ORDER.index(package) + 1]]
    assert not [
        f"{path.relative_to(PACKAGE)} imports {module}"
        for path in (PACKAGE / package).rglob("*.py")
        for module in imported_at_once(ast.parse(path.read_bytes()))
        if module.startswith("warpwise") and module.split(".")[:2] not in allowed
    ]


def test_only_the_listed_hooks_reach_a_later_package():
    found = set()
    for package in PACKAGES:
        later = tuple(f"warpwise.{name}." for name in ORDER[ORDER.index(package) + 1 :])
        for path in (PACKAGE / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                names = imported_at_once(node) if isinstance(node, ast.Import | ast.ImportFrom) else ()
                file = path.relative_to(PACKAGE).as_posix()
                found |= {(file, ".".join(name.split(".")[1:3])) for name in names if name.startswith(later)}
    assert found == {(file, module) for file, modules in HOOKS.items() for module in modules.split()}


def test_checking_imports_neither_jupyter_nor_matplotlib():
    result = python("-X", "importtime", "-m", "warpwise", "check", 12, "--solution", "--cpu")
    assert result.returncode == 0
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not [name for name in imported if name.lower().startswith(("jupy", "ipy", "nb", "matplotlib"))]
