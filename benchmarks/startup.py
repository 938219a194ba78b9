"""Times a check from a cold start beside importing numba-cuda, and repeated checks in one process.

python benchmarks/startup.py
"""

import contextlib
import io
import statistics
import subprocess
import sys
import time

from warpwise import check
from warpwise.course import stubs
from warpwise.course.catalog import find, kernel_entries
from warpwise.source.files import load_text

ROUNDS = 7
COMMANDS = {
    "from numba import cuda": ["-c", "from numba import cuda"],
    "warpwise check 12 --solution": ["-m", "warpwise", "check", "12", "--solution"],
}


def cold(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def warm(number: int, edit: int = 0) -> float:
    """One check of the solution. Each value of `edit` makes a new kernel, which has to be compiled."""
    entry = find(number)
    kernel = load_text(stubs.solution_code(entry) + f"    _ = {edit}\n", "cell", entry.kernel_name)
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        assert check(number, kernel).passed
    return time.perf_counter() - start


def main() -> None:
    rounds = [[cold(arguments) for arguments in COMMANDS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(COMMANDS, medians, strict=True):
        print(f"{name:32}{median:6.2f} s  {median / medians[0]:5.2f} times")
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


if __name__ == "__main__":
    main()
