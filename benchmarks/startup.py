"""Times checks from a cold start beside importing numba-cuda, loops that never end, and repeated checks.

python benchmarks/startup.py                    all three (about six minutes)
python benchmarks/startup.py cold endless       only those of `cold`, `endless` and `warm` that are named
"""

import contextlib
import io
import os
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import numpy as np

from warpwise import check, simulate
from warpwise.course import stubs
from warpwise.course.catalog import find, kernel_entries
from warpwise.source.files import load_text

ROUNDS = 3
ENVIRONMENT = os.environ | {"WARPWISE_NO_PROGRESS": "1", "PYTHONUTF8": "1"}
LAUNCHES = (1, 32), (4, 256), (64, 256)
KERNEL = """\
from numba import cuda

@cuda.jit
def map_kernel(out, a):
    i, k, total = cuda.grid(1), 1, 0.0
    out[i] = 0
{loop}
    out[i] = total + k
"""
ENDLESS = {
    "the wrong counter": "while i < a.size:\n    k += 1",
    "the wrong way": "while k < 100:\n    k -= 1",
    "past its end": "while k != 100:\n    k += 2",
    "with a load": "while k > 0:\n    total += a[(i + k) % a.size]\n    k += 1",
    "with a barrier": "while k > 0:\n    out[i] += a[i]\n    cuda.syncthreads()\n    k += 1",
    "with an atomic": "while k > 0:\n    cuda.atomic.add(out, i, 1)\n    k += 1",
    "with a branch": "while k > 0:\n    if (i + k) % 2:\n        total += a[i]\n    k += 1",
    "until an input changes": "while a[i] < 1000:\n    out[i] += 1",
    "range(10**12)": "for k in range(10**12):\n    total += a[i]",
    # Nothing tells these from loops that end late, so they run until the step limit.
    "in uneven steps": "while k > 0:\n    k += 1 + k % 3",
    "in memory": "while out[i] >= 0:\n    out[i] += 1",
}


def endless_source(name: str) -> str:
    return KERNEL.format(loop=textwrap.indent(ENDLESS[name], "    "))


def cold(arguments: list[str], says: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=ENVIRONMENT, capture_output=True, encoding="utf-8", check=False
    )
    seconds = time.perf_counter() - start
    assert says in done.stdout and not done.stderr, done
    return seconds


def time_cold_checks() -> None:
    checking = ["-m", "warpwise", "check"]
    commands = {"from numba import cuda": (["-c", "from numba import cuda"], "")}
    for number in "12", "50":
        commands[f"warpwise check {number} --solution"] = [*checking, number, "--solution"], "· compiles"
    with tempfile.TemporaryDirectory() as folder:
        for count, name in enumerate(ENDLESS):
            path = Path(folder, f"endless_{count}.py")
            path.write_text(endless_source(name))
            commands[f"an endless loop, {name}"] = [*checking, "1", str(path)], "this loop"
        rounds = [[cold(*command) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(commands, medians, strict=True):
        print(f"{name:42}{median:6.2f} s  {median / medians[0]:5.2f} times")


def endless(name: str, grid: int, block: int) -> float:
    kernel = load_text(endless_source(name), "cell", "map_kernel")
    start = time.perf_counter()
    run = simulate(kernel, grid, block, *np.ones((2, grid * block), np.float32))
    assert [finding.kind for finding in run.findings] == ["step-limit"], run
    return time.perf_counter() - start


def time_endless_loops() -> None:
    print(
        f"{'simulate, with so many threads':32}" + "".join(f"{grid * block:>10,}" for grid, block in LAUNCHES)
    )
    for name in ENDLESS:
        print(f"{name:32}" + "".join(f"{endless(name, *launch):8.2f} s" for launch in LAUNCHES))


def warm(number: int, edit: int = 0) -> float:
    """One check of the solution. Each value of `edit` makes a new kernel, which has to be compiled."""
    entry = find(number)
    kernel = load_text(stubs.solution_code(entry) + f"    _ = {edit}\n", "cell", entry.kernel_name)
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        assert check(number, kernel, record=False).passed
    return time.perf_counter() - start


def time_warm_checks() -> None:
    warm(12)
    edited = {
        entry.title: statistics.median(warm(entry.number, edit) for edit in (1, 2, 3))
        for entry in kernel_entries()
    }
    again = {
        entry.title: statistics.median(warm(entry.number, 3) for _ in range(3)) for entry in kernel_entries()
    }
    for name, times in (("after an edit", edited), ("unchanged", again)):
        slowest = max(times, key=times.__getitem__)
        figures = (
            f"puzzle 12 {1000 * times[find(12).title]:.0f} ms, "
            f"median {1000 * statistics.median(times.values()):.0f} ms"
        )
        print(f"repeated check, {name}: {figures}, slowest {1000 * times[slowest]:.0f} ms ({slowest})")


def main() -> None:
    parts = {"cold": time_cold_checks, "endless": time_endless_loops, "warm": time_warm_checks}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
