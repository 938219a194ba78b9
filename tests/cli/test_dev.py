import pytest

from tests.clones import MAP, replace_in, write_tiny_course
from tests.support import run_module


@pytest.fixture
def dev(tmp_path):
    write_tiny_course(tmp_path, with_package=True)
    return lambda *arguments: run_module("warpwise", "dev", *arguments, cwd=tmp_path, checkout=tmp_path)


def test_build_never_overwrites_an_edit_unasked(dev, tmp_path):
    stub, notebook = tmp_path / "puzzles/01_map/kernel.py", tmp_path / "book/1_first.ipynb"
    assert (dev("build", "--check").returncode, stub.exists()) == (1, False)
    assert dev("build").returncode == dev("build", "--check").returncode == 0

    stub.write_text(MAP)
    notebook.unlink()
    refused = dev("build")
    assert refused.returncode == 2 and "edits in puzzles/01_map/kernel.py" in refused.stderr
    assert (stub.read_text(), notebook.exists()) == (MAP, False)

    assert "kernel.backup1.py" in dev("build", "--force").stdout
    assert stub.with_name("kernel.backup1.py").read_text() == MAP
    assert "Your code here" in stub.read_text(encoding="utf-8")


def test_check_fails_when_a_puzzle_is_broken(dev, tmp_path):
    assert dev("check").returncode == 0
    replace_in(tmp_path / "solutions/01_map.py", "a[i] + 10", "a[i] + 11")
    result = dev("check")
    assert result.returncode == 1 and "✗ 01 map: its solution fails" in result.stdout
