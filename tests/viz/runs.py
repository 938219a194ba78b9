"""Runs to draw: the kernels that were recorded on a card, and mistakes made in the solutions."""

from tests.hardware.instructions import CASES
from tests.puzzles.answers import edited, verdict_on
from warpwise import simulate
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.judge.checking import check_answer
from warpwise.viz.views.runs.puzzle import draw_verdict
from warpwise.viz.views.runs.scene import Scene


def instruction_run(name):
    case = next(case for case in CASES if case.name == name)
    return simulate(case.kernel, case.grid, case.block, *case.arguments(), shared_bytes=case.shared_bytes)


def product_run(product):
    return simulate(product.kernel(), 1, 128, *product.arguments())


def mistake(number, *edits, **options):
    """The picture that a student gets for the solution with these edits."""
    return draw_verdict(verdict_on(number, edited(number, *edits)), **options)


def right_answer(number):
    """The solution's verdict on the first case alone, since that is the one that is drawn after a pass."""
    entry = find(number)
    first = entry.with_only(entry.puzzle.first_case())
    verdict = check_answer(first, lambda: stubs.load(entry, edited(number), "answer.py"), "simulate")
    assert verdict.passed, verdict
    return verdict


def scene_of(number, *edits):
    verdict = verdict_on(number, edited(number, *edits)) if edits else right_answer(number)
    scene = Scene(verdict.trial.run, next(iter(verdict.findings), None))
    scene.focus()
    return scene
