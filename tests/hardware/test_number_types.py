"""Casts, operators and functions on every type of number, against what an H100 gave."""

import functools
import json
import re

import ml_dtypes
import numpy as np
import pytest

from tests.hardware import operands
from tests.hardware.number_types import DIVISION_OPTIONS, DIVISIONS, FAMILIES
from tests.support import ROOT
from warpwise import simulate

pytest.importorskip("numba.cuda.bf16", reason="plain numba has no bfloat16")
pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:debug=True with opt=True")

FOLDER = ROOT / "tests/data/card"
# What a card works out with functions of its own. All else must be exact.
APPROXIMATE = re.compile(r"math\.|np\.|z\d|\dj|\*\* u64|\.h(sqrt|rsqrt|rcp|log|exp|sin|cos|tanh)")


@functools.cache
def recorded():
    with np.load(FOLDER / "number_types.npz") as data:
        return {
            str(name): (str(kind), bits)
            for name, kind, bits in zip(data["names"], data["types"], data["results"])
        }


def simulated_type(expression):
    """Indexing a number is refused, in words that name its type. It is "" for an earlier refusal."""
    kernel, arguments = operands.kernel_for([expression], [f"x = {expression}", "x[0]"])
    finding = simulate(kernel, 1, operands.THREADS, *arguments).findings[0]
    named = re.match(r"`x` is an? (\S+),", finding.summary)
    return finding.kind, named[1] if named else ""


def agrees(expression, type_name, ours, cards):
    if not type_name.startswith(("float", "bfloat", "complex")):
        return np.array_equal(ours, cards)
    ours, cards = ours.view(np.float64), cards.view(np.float64)
    tolerance = 0
    if APPROXIMATE.search(expression):
        is_single = expression.startswith("cmath") and "z64" in expression  # even where the result is widened
        limits = ml_dtypes.finfo(np.float32 if is_single else np.dtype(type_name))
        places = 11 if limits.bits > 16 else 1  # as in `library.py`, and the last place of a half
        size = np.nan_to_num(np.abs(cards), posinf=0).max(axis=1, keepdims=True)  # of the larger part
        tolerance = places * float(limits.eps) * size + float(limits.smallest_subnormal)
    return np.isclose(ours, cards, rtol=0, atol=tolerance, equal_nan=True).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_types_and_refusals_are_the_compilers(family):
    expected = {each: ("compile-error", recorded()[each][0]) for each in FAMILIES[family]}
    assert {each: simulated_type(each) for each in FAMILIES[family]} == expected


def disagreeing(family, thread=None):
    """With a `thread`, its operands are passed as numbers, which the simulator works out as it translates."""
    typed = {each: recorded()[each][0] for each in FAMILIES[family] if recorded()[each][0]}
    kernel, (bits, *arrays) = operands.launch_of(typed)
    if thread is None:
        rows, given = np.arange(operands.THREADS), arrays
    else:
        rows, given = [thread], [(array[thread],) for array in arrays]
    assert simulate(kernel, 1, len(rows), bits, *given).findings == []
    results = zip(typed.items(), bits[:, : len(rows)], strict=True)
    return [each for (each, name), ours in results if not agrees(each, name, ours, recorded()[each][1][rows])]


@pytest.mark.parametrize("family", FAMILIES)
def test_results_are_the_cards(family):
    assert disagreeing(family) == []


@pytest.mark.parametrize("thread", [3, 19, 37])
@pytest.mark.parametrize("family", FAMILIES)
def test_so_are_those_that_all_threads_share(family, thread):
    assert disagreeing(family, thread) == []


@pytest.mark.parametrize("options", DIVISION_OPTIONS)
@pytest.mark.parametrize("expression", DIVISIONS)
def test_a_division_by_zero_stops_the_thread_where_the_card_does(expression, options):
    card = json.loads((FOLDER / "divisions.json").read_text())[f"{expression} | {options}"]
    kernel, arguments = operands.division_launch(expression, options)
    findings = simulate(kernel, 1, 1, *arguments).findings
    if card["went on"]:
        assert (findings, str(arguments[0][0])) == ([], card["result"])
        return
    assert [finding.kind for finding in findings] == ["error"]
    raised = findings[0].raises
    ours = f"{type(raised).__name__}: {str(raised).rpartition(': ')[2]}" if raised else ""
    assert ours == re.sub(r"error \d+", "error", card["raised"])  # which is an index into a table
