"""Times checks in the web book beside native ones: the first from a cold start, and then every solution.

warpwise site DIR --chapter 1
python -m benchmarks.browser DIR

A browser does not compile, so each native figure is given with the compile stage and without it.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from tests.browser.reader import PlainHost, Reader, serving
from tests.chromium import chromium
from warpwise.course.catalog import Entry, entries
from warpwise.judge.checking import Through, check_answer
from warpwise.site.tasks import PuzzleTask

ROUNDS = 5
_WITHOUT_COMPILER = (
    "from warpwise.gpu import machine; machine._numba_problem = lambda: 'hidden'; "
    "from warpwise.cli import main; main()"
)
# From the press of the button to the verdict's appearing, by the page's own clock.
_TIMED_CHECK = """block => new Promise(resolve => {
    const began = performance.now(), output = block.querySelector(".ww-outputs");
    const done = () => resolve([(performance.now() - began) / 1000, output.textContent]);
    new MutationObserver(done).observe(output, { childList: true });
    block.querySelector(".ww-main").click();
})"""


def cold_natively(*program: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *program, "check", "1", "--solution"], check=True, capture_output=True)
    return time.perf_counter() - start


def cold_in_browser(browser: Any, address: str) -> tuple[float, int]:
    """From asking for the front page, with an empty cache. Also returns the bytes that were sent."""
    with browser.new_context() as context:
        page = context.new_page()
        start, before = time.perf_counter(), PlainHost.bytes_sent
        puzzle = Reader(page, address).open().puzzle("map")
        puzzle.write(PuzzleTask(entries()[0]).code(solved=True))
        _, verdict = puzzle.locator.evaluate(_TIMED_CHECK)
        assert verdict.startswith("✓"), verdict
        return time.perf_counter() - start, PlainHost.bytes_sent - before


def edit_of(entry: Entry, number: int) -> str:
    """The solution, changed so that nothing of an earlier check can be used again."""
    code = PuzzleTask(entry).code(solved=True)
    return code + ("" if entry.puzzle.host_function else f"    _ = {number}\n")


def warm_natively(entry: Entry, number: int, through: Through) -> float:
    start = time.perf_counter()
    assert check_answer(entry, lambda: PuzzleTask(entry).load(edit_of(entry, number)), through).passed
    return time.perf_counter() - start


def warm_in_browser(reader: Reader, entry: Entry, number: int) -> float:
    puzzle = reader.puzzle(entry.name)
    puzzle.write(edit_of(entry, number))
    seconds, verdict = puzzle.locator.evaluate(_TIMED_CHECK)
    assert verdict.startswith("✓"), verdict
    puzzle.wait()  # for the picture
    return seconds


def first_verdict(browser: Any, address: str) -> None:
    rounds = [
        (
            *cold_in_browser(browser, address),
            cold_natively("-m", "warpwise"),
            cold_natively("-c", _WITHOUT_COMPILER),
        )
        for _ in range(ROUNDS)
    ]
    ours, size, compiling, simulating = map(statistics.median, zip(*rounds, strict=True))
    print(f"The first verdict: {size / 1e6:.1f} MB and {ours:.2f} s")
    print(f"  {ours / compiling:.2f} times a cold native check ({compiling:.2f} s)")
    print(f"  {ours / simulating:.2f} times one with no compiler ({simulating:.2f} s)")


def later_verdicts(browser: Any, address: str) -> None:
    reader, chapter, ratios = Reader(browser.new_page(), address), None, {}
    for entry in entries():
        if entry.chapter != chapter:
            reader.open(chapter := entry.chapter)
        rounds = [
            (
                warm_in_browser(reader, entry, edit),
                warm_natively(entry, edit, "compile"),
                warm_natively(entry, edit, "simulate"),
            )
            for edit in range(3)
        ]
        ours, compiling, simulating = map(statistics.median, zip(*rounds, strict=True))
        ratios[entry.title] = ours / compiling, ours / simulating
        print(f"{entry.title:26}{ours:7.2f} s {ours / compiling:6.2f} {ours / simulating:6.2f}", flush=True)
    for column, native in enumerate(["a native check", "one with no compiler"]):
        worst = max(ratios, key=lambda title: ratios[title][column])
        median = statistics.median(each[column] for each in ratios.values())
        print(
            f"Later checks, over {native}: median {median:.2f}, at most {ratios[worst][column]:.2f} ({worst})"
        )


def main() -> None:
    with serving(Path(sys.argv[1])) as address, chromium() as browser:
        first_verdict(browser, address)
        later_verdicts(browser, address)


if __name__ == "__main__":
    main()
