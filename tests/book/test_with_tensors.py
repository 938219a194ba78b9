"""Chapter 6's product with tensors does what the lesson says when one line of it is changed."""

import re
import runpy

import pytest

from tests.support import ROOT, needs_compiler

CELLS = re.findall(
    r"```python\n(.*?)```", (ROOT / "book/text/6_tensor_cores.md").read_text("utf-8"), re.DOTALL
)
EXAMPLE = CELLS[0] + next(cell for cell in CELLS if "def mma_with_tensors" in cell)
LEAST = (
    4 * 4 * 96 * (32 + 32) * 2 // 128
)  # blocks × warps × K × values for each k, in wavefronts of 128 bytes


def run_of(source, folder):
    """The cell itself asserts that the product is right."""
    (folder / "cell.py").write_text(source, "utf-8")
    return runpy.run_path(str(folder / "cell.py"))["run"]


@pytest.mark.parametrize(
    ("old", "new", "wavefronts"),
    [
        ("", "", LEAST),
        ("Layout((2, 2))", "Layout((4, 1))", LEAST * (16 + 64) // (32 + 32)),
        ("Swizzle(2, 3, 3)", "Swizzle(0, 0, 0)", 4 * LEAST),
    ],
)
def test_another_layout_changes_only_the_cost(old, new, wavefronts, tmp_path):
    assert run_of(EXAMPLE.replace(old, new), tmp_path).counts.shared_load_wavefronts == wavefronts


@needs_compiler
def test_it_compiles_with_its_fragments_in_registers(tmp_path):
    assert " 0 bytes of stack" in str(run_of(EXAMPLE, tmp_path).resources())
