"""Times launches on a GPU, and merges their times into the record.

python -m benchmarks.timed [--output FILE] [NAME or FAMILY ...]
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.timed import cases
from warpwise.gpu.machine import NoGpu, require_card

RECORD = Path(__file__).parents[1] / "records" / "timed.json"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.timed", description=__doc__.splitlines()[0])
    parser.add_argument("wanted", nargs="*", metavar="NAME", help="a launch or a family (default: all)")
    parser.add_argument("--output", type=Path, default=RECORD, help="the record to merge into")
    options = parser.parse_args()
    known, wanted = cases(), set(options.wanted)
    if unknown := wanted - known.keys() - {case.family for case in known.values()}:
        parser.error(f"no launch or family is called {', '.join(sorted(unknown))}")
    names = [name for name, case in known.items() if not wanted or wanted & {name, case.family}]
    try:
        card = require_card().name
    except NoGpu as problem:
        parser.error(str(problem))
    times = {}
    if options.output.exists():
        record = json.loads(options.output.read_text(encoding="utf-8"))
        if record["card"] != card:
            parser.error(f"{options.output} is for the {record['card']}: choose another with --output")
        times = record["cases"]

    from benchmarks.timed.crew import measured

    failed = False
    for name, result in measured(names):
        print(f"{name}: {result}", flush=True)
        if isinstance(result, str):
            failed = True
            continue
        times[name] = result
        record = {"version": 1, "card": card, "cases": dict(sorted(times.items()))}
        options.output.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
