"""A second process compiles during the simulation, and the verdict is the same whatever becomes of it."""

import sys
import threading

import pytest

from tests.puzzles.answers import edited
from tests.support import needs_compiler
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.gpu import ahead, compiler
from warpwise.gpu.launcher import Worker
from warpwise.judge import checking
from warpwise.source.files import load_text

pytestmark = needs_compiler
TILED_COPY = 33  # whose cases make two kernels


@pytest.fixture
def linked_here(monkeypatch):
    """The kernels that this process compiles. The simulation waits until the other has done all it will."""
    kernels, link, hand_over, handed_over = [], compiler.link, ahead._hand_over, threading.Event()
    simulate, *later_stages = checking._KERNEL_STAGES

    def linking(kernel, *arguments, **options):
        kernels.append(kernel)
        return link(kernel, *arguments, **options)

    def handing_over(queue):
        hand_over(queue)
        handed_over.set()

    def simulating(*arguments):
        assert not ahead._offers or handed_over.wait(300)
        simulate(*arguments)

    monkeypatch.setattr(compiler, "_logs", {})
    monkeypatch.setattr(compiler, "link", linking)
    monkeypatch.setattr(ahead, "WORTHWHILE_NODES", 1)
    monkeypatch.setattr(ahead, "has_room", lambda: True)
    monkeypatch.setattr(ahead, "_hand_over", handing_over)
    monkeypatch.setattr(checking, "_KERNEL_STAGES", (simulating, *later_stages))
    return kernels


def verdict_on(number, source=None, compiles_ahead=True):
    entry = find(number)
    kernel = load_text(source or stubs.solution_code(entry), "answer.py", entry.kernel_name)
    return checking.check_answer(entry, lambda: kernel, "compile", seed=0, compiles_ahead=compiles_ahead)


def test_what_the_second_process_compiles_is_not_compiled_again(linked_here):
    verdict = verdict_on(TILED_COPY)
    assert verdict.passed and verdict.stages["compile"].ran and linked_here == []
    compiler._logs.clear()
    assert verdict.as_json() == verdict_on(TILED_COPY, compiles_ahead=False).as_json()
    assert len(linked_here) == 2


@pytest.mark.parametrize("command", [[sys.executable, "-c", "pass"], ["no-such-program"]])
def test_if_it_breaks_this_one_compiles(linked_here, monkeypatch, command):
    monkeypatch.setattr(ahead, "COMPILER", Worker(command))
    verdict = verdict_on(TILED_COPY)
    assert verdict.passed and verdict.stages["compile"].ran and len(linked_here) == 2


def test_a_kernel_that_does_not_compile_gets_the_same_finding(linked_here):
    source = "from numba.cuda import threadIdx\n" + edited(1, "cuda.threadIdx", "threadIdx")
    verdict = verdict_on(1, source)
    assert verdict.findings[0].kind == "compile-error"
    assert verdict.as_json() == verdict_on(1, source, compiles_ahead=False).as_json()


def test_a_small_kernel_is_not_worth_a_process():
    assert not ahead.is_worthwhile([stubs.solution(find(12))])
