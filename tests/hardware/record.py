"""Records what a real card does, for the tests in this folder. Needs a GPU, and `ncu` for the counters.

PYTHONPATH=checker python -m tests.hardware.record FOLDER [PART ...]

The parts are language, library, spellings, number_types, divisions, counters, random and instructions.
"""

import csv
import itertools
import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import numpy as np
from numba.core.errors import TypingError

from tests.hardware import language, library, number_types, operands, patterns, random_kernels, spellings
from tests.hardware.test_instructions import EVERY_CASE
from tests.hardware.test_random_kernels import COMPARED, SAMPLE_SIZE, compare
from tests.sim import snippets
from warpwise import launch, simulate
from warpwise.gpu.job import Job, host_arrays
from warpwise.gpu.machine import require_card
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture

RANDOM_KERNELS = 520
METRICS = {
    f"{space}_{kind}_{count}": metric.format(suffix)
    for kind, suffix in (("load", "ld"), ("store", "st"))
    for space, count, metric in (
        ("global", "requests", "l1tex__t_requests_pipe_lsu_mem_global_op_{}.sum"),
        ("global", "sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum"),
        ("shared", "wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum"),
        ("shared", "conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum"),
    )
}


def on_card(kernel, grid, block, arguments, shared_bytes=0):
    return Job(capture(kernel), Geometry.of(grid, block), arguments, shared_bytes).perform().arrays


def record_language(folder):
    results = {}
    for case in language.CASES:
        arrays = on_card(case.kernel, case.grid, case.block, case.make_args(), case.shared_bytes)
        results |= {f"{case.name}/{position}": array for position, array in arrays.items()}
    np.savez_compressed(folder / "language.npz", **results)


def record_library(folder):
    names, results = [], []
    for calls in library.TABLES.values():
        kernel, arguments = library.launch_of(calls)
        names += [call.text for call in calls]
        results += list(on_card(kernel, 1, library.THREADS, arguments)[0])
    np.savez_compressed(folder / "library.npz", names=names, results=results)


def record_spellings(folder):
    kernels = map(spellings.kernel, spellings.BODIES)
    outputs = (on_card(kernel, 1, spellings.THREADS, snippets.arguments())[0] for kernel in kernels)
    results = [out[: spellings.THREADS] for out in outputs]
    np.savez_compressed(folder / "spellings.npz", names=list(spellings.BODIES), results=results)


def try_expressions(expressions):
    """The type and the results of each. One that is refused has no type, and zeros."""
    types = {expression: operands.compiled_type(expression) for expression in expressions}
    typed = {expression: name for expression, name in types.items() if name}
    kernel, arguments = operands.launch_of(typed)
    results = dict(zip(typed, on_card(kernel, 1, operands.THREADS, arguments)[0])) if typed else {}
    blank = np.zeros((operands.THREADS, 2), np.int64)
    return [(expression, name, results.get(expression, blank)) for expression, name in types.items()]


def record_number_types(folder):
    expressions = list(itertools.chain(*number_types.FAMILIES.values()))
    batches = [expressions[start : start + 30] for start in range(0, len(expressions), 30)]
    with multiprocessing.get_context("spawn").Pool() as pool:
        names, types, results = zip(*itertools.chain(*pool.map(try_expressions, batches, chunksize=1)))
    np.savez_compressed(folder / "number_types.npz", names=names, types=types, results=results)


def try_division(expression, options):
    from numba import cuda

    kernel, (out, *numbers) = operands.division_launch(expression, options)
    on_device, raised = cuda.to_device(out), ""
    try:
        kernel[1, 1](on_device, *numbers)
    except (ZeroDivisionError, SystemError) as error:
        raised = f"{type(error).__name__}: {str(error).rpartition(': ')[2]}"
    result, went_on = on_device.copy_to_host()
    return f"{expression} | {options}", {"raised": raised, "went on": bool(went_on), "result": str(result)}


def record_divisions(folder):
    with multiprocessing.get_context("spawn").Pool() as pool:
        outcomes = pool.starmap(
            try_division, itertools.product(number_types.DIVISIONS, number_types.DIVISION_OPTIONS)
        )
    write_json(folder / "divisions.json", dict(outcomes))


def write_json(path, entries):
    """With a line for each entry."""
    lines = (f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_counters(folder):
    log = folder / "ncu.csv"
    options = [
        "--csv",
        "--page",
        "raw",
        "--log-file",
        log,
        "--clock-control",
        "none",
        "--metrics",
        ",".join(METRICS.values()),
    ]
    subprocess.run(
        ["ncu", *options, sys.executable, "-m", "tests.hardware.record", folder, "profiled"], check=True
    )
    _units, *rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    log.unlink()
    counters = {
        name: {count: int(float(row[metric].replace(",", ""))) for count, metric in METRICS.items()}
        for (name, _, _), row in zip(patterns.launches(), rows, strict=True)
    }
    write_json(folder / "counters.json", counters)


def run_profiled(folder):
    for _, kernel, arguments in patterns.launches():
        on_card(kernel, 1, 32, arguments)


def try_instruction(number):
    case = EVERY_CASE[number]
    arguments = case.arguments()
    try:
        launch(case.kernel, case.grid, case.block, *arguments, shared_bytes=case.shared_bytes)
    except RuntimeError as error:
        print(f"{case.name}: {error}")
        return {}
    return {case.name: host_arrays(arguments)[0]}


def record_instructions(folder):
    with multiprocessing.get_context("spawn").Pool(8) as pool:
        results = pool.map(try_instruction, range(len(EVERY_CASE)))
    np.savez_compressed(
        folder / "instructions.npz", **{name: a for each in results for name, a in each.items()}
    )


def try_seed(seed):
    source = random_kernels.generate(seed)
    launched = random_kernels.kernel(source), random_kernels.GRID, random_kernels.BLOCK
    try:
        arrays = on_card(*launched, random_kernels.arguments())
    except TypingError:
        findings = simulate(*launched, *random_kernels.arguments()).findings
        print(f"numba refuses seed {seed}, and the simulator finds {[each.kind for each in findings]}")
        return source, None, None
    recorded = {name: arrays[position] for name, position in COMPARED.items()}
    try:
        return source, recorded, compare(source, recorded)
    except AssertionError:
        print(f"seed {seed} disagrees")
        return source, recorded, None


def record_random(folder):
    """Compares them all, and keeps the first few."""
    with multiprocessing.get_context("spawn").Pool() as pool:
        outcomes = pool.map(try_seed, range(RANDOM_KERNELS), chunksize=2)
    agreed = [differing for _, _, differing in outcomes if differing is not None]
    print(f"{len(agreed)} of {len(outcomes)} agree; {sum(agreed):,} loose floats differ, within their bounds")
    kept = outcomes[:SAMPLE_SIZE]
    arrays = {name: np.stack([recorded[name] for _, recorded, _ in kept]) for name in COMPARED}
    np.savez_compressed(folder / "random_kernels.npz", sources=[source for source, _, _ in kept], **arrays)


if __name__ == "__main__":
    parts = {
        "language": record_language,
        "library": record_library,
        "spellings": record_spellings,
        "number_types": record_number_types,
        "divisions": record_divisions,
        "counters": record_counters,
        "random": record_random,
        "instructions": record_instructions,
    }
    print(require_card())
    for part in sys.argv[2:] or parts:
        (parts | {"profiled": run_profiled})[part](Path(sys.argv[1]))
