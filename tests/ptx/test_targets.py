"""Each instruction's `needs` against the assembler, and the PTX that the memory model asks for."""

import re
from unittest import mock

import numpy as np
import pytest
from numba import cuda, float32, uint64

from benchmarks.cards import CAPABILITIES
from tests.hardware.instructions import CASES
from tests.support import needs_compiler, zeros
from warpwise import ptx, simulate
from warpwise.gpu import machine
from warpwise.gpu.compiler import link
from warpwise.sim.frontend.library.staged import Stage
from warpwise.source.files import load_text
from warpwise.source.function import capture
from warpwise.staging.instruction import HOPPER, PLACEHOLDER, VOLTA, Address, Map, Registers, Result

pytestmark = needs_compiler


@pytest.fixture(scope="module")
def instructions():
    """One use of each spelling that the kernels of `tests/hardware` have, by its opcodes."""
    with mock.patch.object(Stage, "issue", autospec=True, side_effect=Stage.issue) as issue:
        for case in CASES:
            simulate(case.kernel, case.grid, case.block, *case.arguments(), shared_bytes=case.shared_bytes)
    return {(call.args[1].name, call.args[1].ptx): call.args[1] for call in issue.call_args_list}.values()


def register_for(operand):
    match operand:
        case Registers(count=count):
            return "{" + ", ".join(f"%b32_{number}" for number in range(count)) + "}"
        case Address(space="shared"):
            return "%b32_0"
        case Address() | Map():
            return "%b64_0"
    return f"%b{8 * np.dtype(operand.dtype).itemsize}_{int(isinstance(operand, Result))}"


def assembles(instructions, capability):
    from cuda.core import Linker, LinkerOptions, ObjectCode

    target = "sm_{}{}".format(*capability) + ("a" if capability >= (9, 0) else "")
    lines = [".version 8.7", f".target {target}", ".address_size 64", ".entry kernel() {"]
    lines += [f".reg .b{bits} %b{bits}_<128>;" for bits in (16, 32, 64)]
    for each in instructions:
        registers = {name: register_for(operand) for name, operand in each.operands.items()}
        lines.append(PLACEHOLDER.sub(lambda name, registers=registers: registers[name[1]], each.ptx))
    try:
        code = ObjectCode.from_ptx("\n".join([*lines, "}"]).encode())
        Linker(code, options=LinkerOptions(arch=target)).link("cubin")
    except Exception as error:
        assert re.search("requires .target|not supported on .target", str(error)), error
        return False
    return True


@pytest.mark.parametrize("capability", CAPABILITIES, ids=str)
def test_a_card_has_just_the_instructions_that_it_is_said_to(instructions, capability):
    if min(machine.releases()) < (12, 8):
        pytest.skip("this toolchain does not know every card")
    assert assembles([each for each in instructions if each.needs.met_by(capability)], capability)
    lacked = {each.name: each for each in instructions if not each.needs.met_by(capability)}
    assert [name for name, each in lacked.items() if assembles([each], capability)] == []


@pytest.mark.parametrize("call", ["nanosleep", "match_any_sync", "match_all_sync"])
def test_numbas_own_functions_say_what_they_need(call):
    function = getattr(cuda, call)
    arguments = (100,) if call == "nanosleep" else (0xFFFFFFFF, 1)

    @cuda.jit
    def kernel():
        function(*arguments)

    assert simulate(kernel, 1, 32).needs == {call: VOLTA}


@cuda.jit(device=True)
def fetch(tile, matrix, full, turn):
    ptx.mbarrier_arrive_expect_tx(full, 0, 8 * 8 * 4)
    ptx.tma_load(tile, (0, 0), matrix, (0, 0), full, 0)
    ptx.mbarrier_wait(full, 0, turn % 2)


@cuda.jit
def round_trips(out, a, b, turns):
    tile, full = cuda.shared.array((8, 8), float32, alignment=128), cuda.shared.array(1, uint64)
    ptx.mbarrier_init(full, 0, 1)
    for turn in range(turns):
        fetch(tile, a if turn % 3 else b, full, turn)
        ptx.tma_store(out, (0, 0), tile, (0, 0))
        ptx.tma_commit_group()
        ptx.tma_wait_group(0)


def a_map():
    return ptx.TensorMap(zeros((8, 8)), (8, 8))


def linked(output, capability):
    return link(capture(round_trips), [a_map(), a_map(), a_map(), 5], output, capability)[0]


@pytest.fixture(scope="module")
def code():
    return linked("ptx", (9, 0)).decode()


def test_a_kernel_acquires_each_map_once_before_any_copy(code):
    before, _, after = code.partition("cp.async.bulk.tensor")
    fenced = re.findall(r"fence\.proxy\.tensormap::generic\.acquire\.sys \[(%\w+)\], 128;", before)
    assert len(set(fenced)) == len(fenced) == 3
    assert "tensormap" not in after


INDIRECT = """
from numba import cuda, float32
from warpwise import ptx

@cuda.jit("void(uint8[::1], float32[:, ::1])", device=True)
def store(matrix, tile):
    ptx.tma_store(matrix, (0, 0), tile, (0, 0))

@cuda.jit
def kernel(maps):
    store(maps[1], cuda.shared.array((8, 8), float32, alignment=128))
"""


def test_maps_in_a_tuple_or_in_a_signature_are_acquired_too(monkeypatch):
    card = mock.Mock(compute_capability=(9, 0))  # A signature has numba compile at once, for the card.
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: card)
    kernel = load_text(INDIRECT, "answer.py", "kernel")
    assert link(kernel, [(a_map(), a_map())], "ptx", (9, 0))[0].count(b"fence.proxy.tensormap") == 2


def test_a_map_needs_hopper_even_if_it_is_not_used():
    @cuda.jit
    def kernel(matrix):
        pass

    assert simulate(kernel, 1, 1, a_map()).needs == {"TensorMap": HOPPER}


def test_a_wait_sees_what_another_block_did_before_it_signalled(code):
    assert set(re.findall(r"mbarrier\.try_wait\S*", code)) == {
        "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64"
    }


@pytest.mark.parametrize(("release", "falls_back"), [((12, 8), False), ((12, 6), True)])
def test_on_12_0_a_load_calls_the_driver_only_in_its_older_spelling(monkeypatch, release, falls_back):
    if min(machine.releases()) < (12, 8):
        pytest.skip("this toolchain does not know 12.0")
    monkeypatch.setattr("warpwise.gpu.lowering.releases", lambda: machine.Releases(release, release))
    assert (b"__cuda_syscall" in linked("cubin", (12, 0))) == falls_back


@pytest.mark.parametrize(("capability", "target"), [((8, 9), "89"), ((9, 0), "90a"), ((12, 0), "120a")])
def test_the_target_is_the_one_that_a_launch_has(capability, target):
    @cuda.jit
    def kernel():
        pass

    assert f".target sm_{target}\n" in link(capture(kernel), [], "ptx", capability)[0].decode()
