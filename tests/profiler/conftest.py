import pytest

from warpwise.gpu import compiler, machine


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(compiler, "compiler_problem", lambda: "no CUDA toolchain")


@pytest.fixture(params=["with the compiler", "without it"])
def either_way(request):
    if request.param == "without it":
        request.getfixturevalue("no_compiler")
    elif machine.compiler_problem():
        pytest.skip("needs the CUDA toolchain")
