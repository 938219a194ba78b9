"""Reads the times that benchmarks have recorded on a card, and sets them as tables for the lessons."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpwise.course.catalog import course_root
from warpwise.diagnostics.errors import CourseError, NewerFormat

SPEED = "benchmarks/records/speed.json"
VERSION = 1


@dataclass(frozen=True)
class Recorded:
    """One comparison of ways to do a job, as `python -m benchmarks.speed` timed it."""

    card: str
    work: str  # the job and its size
    nbytes: int  # the least that has to move to and from global memory
    flops: int
    tensor_cores: bool  # whether its last way uses them
    seconds: dict[str, float]  # by each way's label, in the lesson's order
    digests: dict[str, str]  # of each way's kernels and launches, as they were when it was timed


def speed_record(root: Path | None = None) -> dict[str, Recorded]:
    """By the comparison's name. One that has not been timed yet is missing."""
    path = (root or course_root()) / SPEED
    if not path.exists():
        return {}
    record = json.loads(path.read_bytes())
    if record["version"] > VERSION:
        raise NewerFormat(f"{SPEED} comes from a newer Warpwise: upgrade to go on using it")
    return {
        name: Recorded(
            record["card"],
            each["work"],
            each["bytes"],
            each["flops"],
            each["tensor_cores"],
            seconds={way["label"]: way["seconds"] for way in each["ways"]},
            digests={way["label"]: way["digest"] for way in each["ways"]},
        )
        for name, each in record["comparisons"].items()
    }


def table(root: Path, name: str, puzzles: Collection[str] = ()) -> str:
    """As Markdown: the record of that name, or else the comparison. With `puzzles`, only their rows."""
    path = root / "benchmarks" / "records" / f"{name}.json"
    record = json.loads(path.read_bytes()) if path.exists() else _ladder(root, name)
    chosen = [row for row in record["rows"] if not puzzles or row[0].split()[0] in puzzles]
    filled = [at for at in range(len(record["columns"])) if any(row[at] != "" for row in chosen)]
    rows = [
        [row[at] for at in filled] for row in (record["columns"], ["---"] * len(record["columns"]), *chosen)
    ]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows) + f"\n\n*{record['caption']}*"


def _ladder(root: Path, name: str) -> dict[str, Any]:
    """Every way that does this comparison's job, in whichever chapter, from the slowest to the fastest."""
    record = speed_record(root)
    if name not in record:
        raise CourseError(f"benchmarks/records has no record {name!r}")
    job = record[name]
    seconds: dict[str, float] = {}
    for other in record.values():
        if other.work == job.work:
            seconds |= other.seconds
    rows = [
        [label, f"{1e3 * time:.3g}", f"{job.flops / time / 1e12:.1f}"]
        for label, time in sorted(seconds.items(), key=lambda item: item[1], reverse=True)
    ]
    caption = f"{job.work} on an {job.card}, measured by `python -m benchmarks.speed`."
    return {"caption": caption, "columns": ["Kernel", "ms", "TFLOP/s"], "rows": rows}
