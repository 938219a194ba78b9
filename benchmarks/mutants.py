"""How often a failed check cites the line that is at fault, over the mutants of every solution.

python benchmarks/mutants.py [PUZZLE ...] [--every N] [--misses]
"""

import argparse
from collections import defaultdict
from statistics import mean

from warpwise.course.catalog import find, kernel_entries
from warpwise.tools.soundness import mutants_of, verdict_on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzles", nargs="*")
    parser.add_argument("--every", type=int, default=1, help="try only every Nth mutant")
    parser.add_argument("--misses", action="store_true", help="list the mutants whose line is not cited")
    options = parser.parse_args()

    results: dict[str, list[tuple[bool, int]]] = defaultdict(list)  # whether it is cited, and among how many
    for entry in list(map(find, options.puzzles)) or kernel_entries():
        changed = [mutant for mutant in mutants_of(entry) if not mutant.deletes]
        for mutant in changed[:: options.every]:
            for finding in verdict_on(entry, mutant, seed=0).findings[:1]:
                is_cited = mutant.line in finding.lines
                for kind in ("all", finding.kind):
                    results[kind].append((is_cited, len(finding.lines)))
                if options.misses and not is_cited:
                    print(entry.number, finding.kind, finding.lines, mutant.line, mutant.name, flush=True)

    print(f"{'first finding':20} {'mutants':>8} {'line cited':>11} {'mean lines':>11}")
    for kind, rows in sorted(results.items(), key=lambda item: -len(item[1])):
        cited, counts = zip(*rows, strict=True)
        print(f"{kind:20} {len(rows):8,} {mean(cited):11.1%} {mean(counts):11.2f}")


if __name__ == "__main__":
    main()
