"""Cards that CI has never seen: their limits, what links for them, and launches that they cannot take."""

import json

import numpy as np
import pytest

from benchmarks import cards
from tests.puzzles.answers import verdict_on
from tests.support import ROOT, needs_compiler, thorough, zeros
from warpwise import check
from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.gpu import compiler, machine
from warpwise.gpu.fit import fitted
from warpwise.gpu.job import Outcome, host_arrays
from warpwise.hardware import H100_CAPABILITY, MAX_SHARED, MULTIPROCESSORS, max_registers
from warpwise.judge import checking
from warpwise.puzzle import Case, Puzzle, card_has_room
from warpwise.sim.geometry import Geometry
from warpwise.source.files import load_text
from warpwise.source.function import capture
from warpwise.tools.timing import benchmarks_of

RECORDED = json.loads(cards.RECORD.read_bytes())
AGAIN = "run `python benchmarks/cards.py`"


@pytest.mark.parametrize(
    ("capabilities", "threads", "blocks", "block_kilobytes"),
    [
        ([(7, 0)], 2048, 32, 96),
        ([(7, 5)], 1024, 16, 64),
        ([(8, 0)], 2048, 32, 163),
        ([(8, 6), (8, 8)], 1536, 16, 99),
        ([(8, 7)], 1536, 16, 163),
        ([(8, 9), (12, 0), (12, 1)], 1536, 24, 99),
        ([(9, 0), (10, 0), (10, 3)], 2048, 32, 227),
        ([(11, 0)], 1536, 24, 227),
    ],
)
def test_the_limits_are_those_that_nvidia_lists(capabilities, threads, blocks, block_kilobytes):
    most = 1024 * block_kilobytes
    for sm in map(MULTIPROCESSORS.get, capabilities):
        assert (sm.resident_blocks(512, 0), sm.resident_blocks(32, 0)) == (threads // 512, blocks)
        assert (sm.max_block_shared, sm.resident_blocks(32, most), sm.resident_blocks(32, most + 1)) == (
            most,
            1,
            0,
        )


def test_the_simulators_limit_is_hoppers():
    assert MULTIPROCESSORS[H100_CAPABILITY].max_block_shared == MAX_SHARED


def test_before_ampere_shared_memory_comes_in_units_of_256_bytes():
    assert MULTIPROCESSORS[7, 5].resident_blocks(32, 17 * 256 + 1) == 64 * 1024 // (18 * 256)
    assert MULTIPROCESSORS[7, 0].resident_blocks(32, 12 * 256 + 1) == 96 * 1024 // (13 * 256)


def test_the_docs_show_the_record():
    assert list(RECORDED) == [str(entry.number) for entry in entries()], AGAIN
    assert cards.TABLE.findall(cards.PAGE.read_text(encoding="utf-8")) == [cards.table(RECORDED)], AGAIN


@thorough
@needs_compiler
@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.slug)
def test_the_record_still_holds(entry):
    """Linking for every card takes minutes. So this takes the oldest, or for TMA the newest."""
    row, rng = RECORDED[str(entry.number)], np.random.default_rng(0)
    if entry.puzzle.host_function:
        oldest = cards.CAPABILITIES[0]
        assert cards.linked_runs(cards.launches_of(entry), oldest) == row[cards.dotted(oldest)], AGAIN
        return
    trial = cards.simulated(entry, entry.puzzle.first_case())
    able = [each for each in cards.CAPABILITIES if not machine.lacking(trial.run.needs, each)]
    assert list(map(cards.dotted, able)) == [card for card in row if row[card] is not None], AGAIN
    capability = able[-1] if able[0] == H100_CAPABILITY else able[0]
    with cards.pretending(capability):
        assert max(case.shared_bytes for case in entry.puzzle.cases(rng)) <= row[cards.dotted(capability)], (
            AGAIN
        )
        if capability != H100_CAPABILITY:  # `test_linking.py` has that one
            assert cards.linked(entry, trial, trial.case) <= row[cards.dotted(capability)], AGAIN


@needs_compiler
@pytest.mark.parametrize("capability", [(8, 6), (9, 0), (12, 0)], ids=str)
def test_puzzle_40_at_full_size_takes_what_the_card_has_and_release_1s_answer_still_fits(capability):
    entry, rng = find(40), np.random.default_rng(0)
    source = (ROOT / "tests/data/answers/40_pass_release_1.py").read_text(encoding="utf-8")
    with cards.pretending(capability):
        (case,), timed = entry.puzzle.gpu_cases(rng), benchmarks_of(entry)[0].case(rng)
    assert case.constants == timed.constants
    kernel = load_text(source, "answer.py", entry.kernel_name).specialise(case.constants)
    arguments = [zeros((8, 8), np.float16)] * 3
    threads = case.geometry.block_threads
    resources = compiler.compile_launch(kernel, arguments, threads, case.shared_bytes, capability)
    assert resources.shared_bytes == RECORDED["40"][cards.dotted(capability)]
    assert resources.shared_bytes == (147_456 if capability == H100_CAPABILITY else 98_304)
    assert resources.blocks_per_sm == 1 and resources.stack_bytes == 0


@pytest.mark.parametrize(("card", "kilobytes"), [((8, 6), 99), ((9, 0), 227), ((99, 0), 48), (None, 48)])
def test_a_case_can_count_on_48_kb_unless_the_card_is_known(monkeypatch, card, kilobytes):
    monkeypatch.setattr(machine, "card", lambda: card and machine.Card("Mock", card))
    assert card_has_room(1024 * kilobytes) and not card_has_room(1024 * kilobytes + 1)


@pytest.fixture
def launches(monkeypatch):
    """A card of compute capability 8.6, on which every kernel sets its output to 1."""
    jobs = []

    def run(job, seconds):
        jobs.append(job)
        arrays = host_arrays(job.arguments)
        return Outcome(arrays | {0: np.ones_like(arrays[0])}, job.geometry, 1, 1e-3), ""

    monkeypatch.setattr(machine, "card", lambda: machine.Card("Mock", (8, 6)))
    monkeypatch.setattr(checking.WORKER, "run", run)
    return jobs


ONE = """
from numba import cuda, float32
@cuda.jit
def one(out, a):
    tile = cuda.shared.array(256, float32)
    tile[cuda.threadIdx.x % 256] = 1
    out[0] = tile[a.size - 1]
"""


def verdict_with(small=0, large=0, large_block=1):
    """On a launch that is simulated too, and one that is not, each with so much dynamic shared memory."""
    puzzle = Puzzle(
        reference=lambda a: a,
        cases=[Case(a=np.ones(1, np.float32), block=1, shared_bytes=small)],
        gpu_cases=lambda rng: [Case(a=np.ones(1, np.float32), block=large_block, shared_bytes=large)],
    )
    return check(puzzle, load_text(ONE, "answer.py", "one"))


@needs_compiler
@pytest.mark.parametrize(("case", "launched"), [("small", 0), ("large", 1)])
def test_a_launch_with_too_much_shared_memory_for_the_card_is_not_run(launches, case, launched):
    verdict = verdict_with(**{case: 98 * 1024 + 16})
    assert verdict.passed and not verdict.stages["gpu"].ran and len(launches) == launched
    said = "not run on the Mock: a block needs 101,392 bytes of shared memory, and the card gives 101,376"
    assert said in verdict.text()


@needs_compiler
def test_a_launch_that_just_fits_is_run(launches):
    assert verdict_with(small=98 * 1024, large=98 * 1024).stages["gpu"].ran and len(launches) == 2


@needs_compiler
@pytest.mark.parametrize(("on_hopper", "cap"), [(64, 64), (72, None)])
def test_registers_are_capped_only_for_a_block_that_hopper_would_take(launches, monkeypatch, on_hopper, cap):
    def log(kernel, arguments, capability):
        used = on_hopper if capability == H100_CAPABILITY else kernel.options.get("max_registers", 72)
        return f"Used {used} registers"

    monkeypatch.setattr(compiler, "compile_kernel", log)
    verdict_with(large_block=1024)
    assert [job.kernel.options.get("max_registers") for job in launches] == [None, cap]


@needs_compiler
def test_a_loop_that_is_unrolled_further_for_blackwell_still_fits_1024_threads():
    if min(machine.releases()) < (12, 8):
        pytest.skip("this toolchain does not know 12.0")
    kernel, arguments, geometry = stubs.solution(find(27)), [zeros(8)] * 3, Geometry.of(2, 1024)
    with cards.pretending((12, 0)):
        resources = compiler.compile_launch(
            fitted(kernel, arguments, geometry, 0), arguments, 1024, 0, (12, 0)
        )
    assert resources.registers <= 64 and resources.blocks_per_sm == 1


@pytest.mark.parametrize("threads", [288, 384, 416, 640, 1000, 1024])
def test_the_cap_is_the_most_registers_that_fit(threads):
    sm, cap = MULTIPROCESSORS[12, 0], max_registers(threads)
    assert (sm.resident_blocks(threads, 0, cap), sm.resident_blocks(threads, 0, cap + 1)) == (1, 0)


@needs_compiler
def test_a_kernel_that_compiles_for_hopper_but_not_for_the_card_is_not_run(launches, monkeypatch):
    monkeypatch.setattr(machine, "lacking", lambda needs, capability: None)  # as for numba's own library
    monkeypatch.setattr(compiler, "lacking", machine.lacking)
    verdict = verdict_on(45, (ROOT / "solutions/45_tma.py").read_text(encoding="utf-8"), "gpu")
    assert verdict.passed and verdict.stages["compile"].ran and not launches
    assert "not run on the Mock: it does not compile for this card" in verdict.text()


@needs_compiler
def test_the_drivers_own_refusal_is_not_a_wrong_answer(launches, monkeypatch):
    def refuse(job, seconds):
        raise machine.DoesNotFit("the card has too little free memory")

    monkeypatch.setattr(checking.WORKER, "run", refuse)
    verdict = verdict_with()
    assert verdict.passed and "not run on the Mock: the card has too little free memory" in verdict.text()


@needs_compiler
def test_timing_needs_no_instruction_that_an_old_card_lacks():
    from warpwise.gpu import timing

    code = compiler.link(capture(timing._hold), [8000], "ptx", (7, 5))[0]
    assert code.count(b"%globaltimer") >= 2 and b"nanosleep" not in code
