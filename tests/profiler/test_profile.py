"""`warpwise.profile` as it is called, printed and drawn."""

import tracemalloc

import numpy as np
import pytest
from numba import cuda

from tests.profiler.kernels import SLOW, N, along, copy, grid_stride
from tests.support import needs_compiler, zeros
from warpwise import profile, simulated
from warpwise.diagnostics.text import WIDTH
from warpwise.source.files import load_text


def words(found):
    return " ".join(repr(found).split())


def test_it_answers_its_three_questions_in_order_on_one_screen(either_way):
    found = profile(*SLOW["banks"][0]())
    text = repr(found)
    places = [
        text.index(part)
        for part in ("Limited by bank conflicts", "share  line", "Occupancy", "stimate for an H100", "●")
    ]
    assert places == sorted(places) and "See puzzle 26 transpose" in words(found)
    assert len(text.splitlines()) <= 36 and max(map(len, text.splitlines())) <= WIDTH


def test_it_says_what_it_left_out(either_way):
    assert "a sample of 131 of the 65,536 blocks." in words(profile(*along(copy, zeros(N), zeros(N))))
    assert "Extrapolated from a part of the loop on line" in words(
        profile(grid_stride, 2, 64, zeros(N), zeros(N))
    )
    assert "Every thread was simulated" in words(profile(copy, 2, 64, zeros(128), zeros(128)))


def test_without_the_compiler_it_says_that_it_is_rougher(no_compiler):
    found = profile(*along(copy, zeros(N), zeros(N)))
    assert "Rough estimate" in words(found) and "guessed from the source: no CUDA toolchain" in words(found)
    assert found.occupancy.registers is None and found.lines[-1].counts["sectors"] == pytest.approx(N / 4)


@needs_compiler
def test_without_the_disassembler_it_still_knows_the_registers(monkeypatch):
    monkeypatch.setattr("cuda.pathfinder.find_nvidia_binary_utility", lambda name: None)
    found = profile(*along(copy, zeros(N), zeros(N)))
    assert "pip install nvidia-cuda-nvdisasm" in words(found) and found.occupancy.registers


@needs_compiler
@pytest.mark.parametrize(
    "file", ["answer.py", "<cell 3>", 'my "first" kérnel.ipynb, cell 2', "C:\\work\\a.py"]
)
def test_instructions_find_their_lines_whatever_the_file_is_called(file):
    source = "from numba import cuda\n@cuda.jit\ndef k(out, n):\n"
    source += "  x = out[0]\n  for i in range(n):\n    x *= x\n  out[1] = x\n"
    found = profile(load_text(source, file, "k"), 1, 32, zeros(2), 1000)
    assert not found.not_compiled
    assert {line.line: line.counts["instructions"] for line in found.lines}[6] == pytest.approx(
        1000, rel=0.01
    )


def test_a_billion_threads_need_little_memory(no_compiler):
    endless_zeros = np.broadcast_to(np.float32(0), 10**9)
    written = np.lib.stride_tricks.as_strided(zeros(1), (10**9,), (0,))
    tracemalloc.start()
    try:
        found = profile(copy, 10**9 // 32, 32, written, endless_zeros)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert found.lines[-1].counts["bytes"] == pytest.approx(8e9)


def test_the_arguments_are_unchanged_even_if_the_kernel_fails(no_compiler):
    @cuda.jit(debug=True, opt=False)
    def fails(a):
        a[cuda.grid(1)] = -1
        assert a[0] > 0

    a = np.arange(64.0)
    with pytest.raises(ValueError, match="`fails` cannot be profiled"):
        profile(fails, 1, 64, a)
    assert np.array_equal(a, np.arange(64))


def test_it_is_the_same_each_time(no_compiler):
    assert repr(profile(*SLOW["gather"][0]())) == repr(profile(*SLOW["gather"][0]()))


def test_an_access_out_of_bounds_is_pointed_out(no_compiler):
    found = profile(copy, 4, 64, zeros(256), zeros(200))
    assert "a[200]" in found.warnings[0] and "Warning: on line" in words(found)


def test_a_loop_with_no_end_in_sight_is_pointed_out(no_compiler):
    @cuda.jit
    def wanders(out, seed):
        while seed != 1:
            seed = (seed * 6364136223846793005 + 1442695040888963407) | 2
        out[0] = seed

    assert "the real time is longer" in profile(wanders, 1, 32, zeros(1), 7).warnings[0]


def test_a_kernel_that_does_nothing_costs_a_launch(either_way):
    @cuda.jit
    def nothing(out):
        pass

    found = profile(nothing, 1, 1, zeros(0))
    assert found.limit == "launch overhead" and 2.9e-6 < found.seconds < 4e-6 and "●" in repr(found)


@pytest.mark.parametrize(
    ("launch", "error", "says"),
    [
        ((1, 2048, zeros(1), zeros(1)), ValueError, "at most 1,024 threads"),
        ((0, 32, zeros(1), zeros(1)), ValueError, "each at least 1"),
        ((1, 32, zeros(1)), ValueError, "takes 2 arguments"),
        ((1, 32, zeros(1), [1.0]), TypeError, "must be a NumPy array"),
    ],
)
def test_a_bad_launch_is_refused_with_its_cause(launch, error, says):
    with pytest.raises(error, match=says):
        profile(copy, *launch)


def test_device_arrays_will_do(either_way):
    with simulated():
        a = cuda.to_device(zeros(1024))
        found = profile(copy, 4, 256, a, a)
    assert found.lines[-1].counts["bytes"] == 8192


def test_show_prints_and_returns_the_picture(no_compiler, capsys, tmp_path):
    figure = profile(*SLOW["banks"][0]()).show()
    assert "Limited by bank conflicts" in capsys.readouterr().out
    assert "limited by bank conflicts" in figure.description and "an estimate" in figure.description
    figure.savefig(tmp_path / "x.png")
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_a_students_text_cannot_steer_the_terminal(no_compiler):
    source = "from numba import cuda\n@cuda.jit\ndef k(out):\n  out[cuda.grid(1)] = 1  # \x1b[2J\n"
    text = repr(profile(load_text(source, "answer.py", "k"), 1, 32, zeros(32)))
    assert "\x1b" not in text and "\\x1b[2J" in text


@needs_compiler
def test_a_branch_that_few_warps_take_costs_the_same_however_it_is_spelt():
    @cuda.jit
    def with_a_statement(out, a):
        window = cuda.shared.array(132, np.float32)
        for j in range(cuda.threadIdx.x, 132, 128):
            i = cuda.blockIdx.x * 128 + j - 2
            if 0 <= i < a.size:
                window[j] = a[i]
            else:
                window[j] = 0
        cuda.syncthreads()
        out[cuda.grid(1)] = window[cuda.threadIdx.x] + window[cuda.threadIdx.x + 4]

    @cuda.jit
    def with_an_expression(out, a):
        window = cuda.shared.array(132, np.float32)
        for j in range(cuda.threadIdx.x, 132, 128):
            i = cuda.blockIdx.x * 128 + j - 2
            window[j] = a[i] if 0 <= i < a.size else np.float32(0)
        cuda.syncthreads()
        out[cuda.grid(1)] = window[cuda.threadIdx.x] + window[cuda.threadIdx.x + 4]

    statement, expression = (
        profile(kernel, N // 128, 128, zeros(N), zeros(N))
        for kernel in (with_a_statement, with_an_expression)
    )
    assert statement.seconds == pytest.approx(expression.seconds, rel=0.2)
    assert "most of the work" not in words(statement)
