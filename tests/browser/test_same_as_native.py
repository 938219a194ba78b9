"""The browser's Python has 32-bit integers and another NumPy, and still has to say and draw the very same."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.puzzles.answers import edited
from tests.site.worker import ask, cell, printed
from warpwise.course.catalog import entries, find

# The puzzle, the finding, and the edit that spoils its solution.
WRONG = [
    (1, "compile-error", "cuda.threadIdx.x", "cuda.threadidx.x"),
    (1, "wrong-result", "+ 10", "+ 1"),
    (2, "compile-error", "def zip_kernel(", "def zip_kernel(("),
    (3, "out-of-bounds", "i < size", "i <= size"),
    (8, "step-limit", "    for i in", "    while True:\n        pass\n    for i in"),
    (10, "uninitialized-read", "cache[i] = a[i]", "pass"),
    (12, "barrier-divergence", " cuda.syncthreads()", " if t < 2: cuda.syncthreads()"),
    (12, "race", "cuda.syncthreads()", "pass"),
    (13, "uninitialized-read", "window[j] =", "window[j + 1] ="),
    (18, "rule", "shfl_down_sync(", "shfl_xor_sync("),
    (18, "warp-mask", "shfl_down_sync(FULL", "shfl_down_sync(0xFFFF"),
    (19, "wrong-result", "total += earlier", "pass"),
    (21, "race", "1)\n    cuda.syncthreads()", "1)"),
    (26, "rule", "TILE + 1", "TILE"),
    (27, "misaligned", "x = ld_global_v4(a, 4 * v)", "x = ld_global_v4(a, 4 + v)"),
    (33, "rule", "universal_copy(128", "universal_copy(64"),
    (36, "race", "cuda.syncthreads()", "pass"),
    (38, "wrong-result", "start = lane % 16, lane // 16 * 8", "start = lane % 15, lane // 16 * 8"),
    (41, "async-hazard", "ptx.wgmma_wait_group(0)", "pass"),
    (41, "wrong-result", "stride=128", "stride=64"),
    (44, "wrong-result", "16 * warp", "16 + warp"),
    (45, "deadlock", "ptx.mbarrier_arrive_expect_tx(full, 0, TILE.nbytes)", "pass"),
    (55, "race", "previous.wait(stream)", "pass"),
]
SOLVED = [each.number for each in entries()] if os.environ.get("WARPWISE_EVERY_PUZZLE") else [16, 35, 52, 60]
ANSWERS = [(number, kind, edited(number, old, new)) for number, kind, old, new in WRONG]
ANSWERS += [(number, None, edited(number)) for number in SOLVED]
FACTS = """
from warpwise.site.worker import answers
verdict = list(answers._checked.values())[-1].verdict
print([finding.kind for finding in verdict.findings[:1]], verdict.as_json())
trial = verdict.trial
for run in trial.called.runs if hasattr(trial, "called") else [trial.run] if trial else []:
    print({line: dict(counts) for line, counts in run.counts.by_line.items()})
"""
THROUGH_THE_WORKER = """async ([address, requests]) => {
    const worker = new Worker(address, { type: "module" }), results = [];
    let outputs, resolve, reject;
    const until = () => new Promise((...both) => [resolve, reject] = both);
    worker.onmessage = ({ data }) => {
        if (data.kind === "output") outputs.push(data.output);
        else if (data.kind === "failed") reject(data.reason);
        else if (data.kind !== "loading") resolve();
    };
    await until();
    for (const request of requests) {
        results.push(outputs = []);
        worker.postMessage(request);
        await until();
    }
    worker.terminate();
    return results;
}"""


def requests_for(number, text):
    """With a seed, the later cases have the same inputs in both places."""
    answer = {"name": find(number).name, "text": text}
    return [{"action": "check", **answer, "seed": 0}, cell(FACTS), {"action": "draw", **answer}]


def without_keys(outputs):
    return [{name: value for name, value in output.items() if name != "key"} for output in outputs]


def test_findings_counts_and_pictures_are_the_native_ones(site, new_reader):
    requests = [request for number, _, text in ANSWERS for request in requests_for(number, text)]
    worker = next(site.glob("_static/runtime-*/worker.js")).relative_to(site).as_posix()
    reader = new_reader().open("search")
    with ThreadPoolExecutor() as pool:
        natively = pool.submit(ask, requests)
        ours, theirs = reader.page.evaluate(THROUGH_THE_WORKER, [worker, requests]), natively.result()
    differences = []
    for index, (number, kind, _) in enumerate(ANSWERS):
        assert printed(ours[3 * index + 1]).startswith(str([kind] if kind else [])), printed(ours[3 * index])
        for at, what in enumerate(["verdict", "counts", "picture"], 3 * index):
            if without_keys(ours[at]) != without_keys(theirs[at]):
                differences.append(f"the {what} of {number}:\n{printed(ours[at])}\n{printed(theirs[at])}")
    if differences:
        pytest.fail("\n\n".join(differences))
    assert sum(output["kind"] == "picture" for outputs in ours for output in outputs) >= len(WRONG)
