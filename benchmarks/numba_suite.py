"""Runs numba-cuda's own tests, from where it is installed, under Warpwise or under numba's simulator.

pip install filecheck
python -m benchmarks.numba_suite [--target cudasim] [-k PATTERN] [FILE ...]

The tests that count are those that pass on an H100, launch a kernel there, and bring no code in another
language. `records/numba_suite.json` names those that pass and launch, and `--target card` writes it.
"""

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "benchmarks" / "records" / "numba_suite.json"
FOLDERS = ("cudapy", "cudadrv", "doc_examples", "nrt")
FOREIGN = re.compile(  # tests that bring CUDA C, PTX or LLVM IR of their own, or need CuPy on a card
    r"test_linking_|test_module_callbacks|test_nrt_detect_linked|TestExtendingLinkage"
    r"|TestExtending::|TestLowLevelExtending|test_extending::TestIntrinsic|test_struct_model_type_arr"
    r"|cupy|test_kernel_with_(buffer|strided)|TestCudaArrayInterface::test_fortran_contiguous"
)
Result = dict[str, Any]


def installed_modules() -> list[str]:
    package = importlib.util.find_spec("numba_cuda")
    assert package and package.origin, "numba-cuda is not installed"
    tests = Path(package.origin).parent / "numba" / "cuda" / "tests"
    return [
        f"{folder}.{file.stem}" for folder in FOLDERS for file in sorted(tests.glob(f"{folder}/test_*.py"))
    ]


def run(modules: list[str], tests: list[str], target: str, seconds: int) -> list[Result]:
    """In a process of their own. With no `tests`, all that the modules have."""
    with tempfile.TemporaryDirectory() as folder:
        chosen, results = Path(folder, "chosen.json"), Path(folder, "results.jsonl")
        chosen.write_text(json.dumps(tests))
        results.touch()
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(
                [str(ROOT), str(ROOT / "checker"), os.environ.get("PYTHONPATH", "")]
            ),
            "NUMBA_ENABLE_CUDASIM": str(int(target == "cudasim")),
            "SUITE_TARGET": target,
            "SUITE_SECONDS": str(seconds),
            "SUITE_TESTS": str(chosen) if tests else "",
            "SUITE_RESULTS": str(results),
        }
        command = [sys.executable, "-m", "pytest", "-p", "benchmarks.numba_suite_plugin", "--tb=line"]
        command += ["--import-mode=importlib", "-o", "consider_namespace_packages=true"]
        command += ["--continue-on-collection-errors", "--pyargs"]
        command += [f"numba.cuda.tests.{module}" for module in modules]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        return list(map(json.loads, results.read_text().splitlines()))


def run_all(groups: list[list[str]], tests: list[str], options: argparse.Namespace) -> dict[str, Result]:
    with ThreadPoolExecutor(options.jobs) as pool:
        parts = pool.map(lambda modules: run(modules, tests, options.target, options.seconds), groups)
        return {result["name"]: result for part in parts for result in part}


def record_on_card(options: argparse.Namespace) -> None:
    results = run_all([[module] for module in installed_modules()], [], options)
    print(Counter((each["outcome"], each["launches"] > 0) for each in results.values()))
    names = [name for name, each in results.items() if each["outcome"] == "passed" and each["launches"]]
    RECORD.write_text(json.dumps({"version": 1, "tests": sorted(names)}, indent=0) + "\n")
    if options.save:
        options.save.write_text(json.dumps(results, indent=1))


def cause(result: Result | None) -> str:
    if result is None:
        return "its file is skipped, or does not load"
    if result["outcome"] != "failed":
        return "passed with a finding" if result["findings"] else result["outcome"]
    kinds = re.findall(r"kind='(unsupported|compile-error|step-limit)'", "".join(result["findings"]))
    return kinds[0] if kinds else result["error"].partition(":")[0].split("\n")[0][:60]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="FILE", help="such as test_atomics; by default, all")
    parser.add_argument("-k", default="", metavar="PATTERN", help="a regular expression for the tests' names")
    parser.add_argument("--target", choices=("warpwise", "cudasim", "card"), default="warpwise")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=60, help="the time that one test may take")
    parser.add_argument("--save", type=Path, help="a file for every result, as JSON")
    options = parser.parse_args()
    if options.target == "card":
        return record_on_card(options)

    module_of = {name: name.partition("::")[0] for name in json.loads(RECORD.read_text())["tests"]}
    files = {Path(file).stem for file in options.files}
    tests = [name for name in module_of if re.search(options.k, name) and not FOREIGN.search(name)]
    tests = [name for name in tests if not files or module_of[name].partition(".")[2] in files]
    modules = sorted({module_of[name] for name in tests})
    groups = [modules[first :: options.jobs] for first in range(min(options.jobs, len(modules)))]
    results = run_all(groups, tests, options)
    if options.save:
        options.save.write_text(json.dumps(results, indent=1))
    for name in tests:
        if (why := cause(result := results.get(name))) != "passed":
            details = [result["error"], *result["findings"][:2]] if result else []
            print(f"{name}: {why}", *(" ".join(each.split())[:300] for each in details if each), sep="\n    ")
    print()
    for why, count in Counter(cause(results.get(name)) for name in tests).most_common():
        print(f"{count:5} {count / len(tests):6.1%}  {why}")
    print(f"{len(tests):5} in all")


if __name__ == "__main__":
    main()
