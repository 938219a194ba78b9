import re

import pytest

from tests.puzzles.answers import SCALAR_PUZZLES
from warpwise.course import stubs

CONSTANT = r"\b[A-Z][A-Z_]*\b"


@pytest.mark.parametrize("entry", SCALAR_PUZZLES, ids=lambda entry: entry.slug)
def test_a_hint_names_no_constant_that_neither_the_stub_nor_a_hint_defines(entry):
    code = "\n".join(re.findall("`(.*?)`", " ".join(entry.puzzle.hints)))
    defined = re.findall(CONSTANT, stubs.stub_code(entry)) + re.findall(f"({CONSTANT}) = ", code)
    assert set(re.findall(CONSTANT, code)) <= set(defined)
