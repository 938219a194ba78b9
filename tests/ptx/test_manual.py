"""The manual's pages on instructions, tensors and counts are complete, and their examples run."""

import re
import runpy

import pytest

from tests.support import ROOT
from warpwise import ptx, tensor
from warpwise.sim.counts import NAMES


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "names"), [("ptx.md", ptx.__all__), ("tensors.md", tensor.__all__), ("simulator.md", NAMES)]
)
def test_a_page_has_every_name(name, names):
    assert [each for each in names if not re.search(rf"\b{each}[`(]", page(name))] == []


@pytest.mark.parametrize("name", ["ptx.md", "tensors.md"])
def test_the_examples_run(name, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)
    assert examples and all("assert " in example for example in examples)
    for number, example in enumerate(examples):
        (path := tmp_path / f"example_{number}.py").write_text(example, encoding="utf-8")
        runpy.run_path(str(path))
