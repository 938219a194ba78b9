"""`warpwise grade`."""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from warpwise.cli.options import Folder, Puzzles, require_writable, save
from warpwise.course.catalog import Entry, entries, find
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.wording import plural
from warpwise.grading.reports import as_csv, as_json
from warpwise.grading.submissions import STATUSES, submissions_in
from warpwise.workspace.folder import write_whole

_JOBS = typer.Option("--jobs", "-j", min=1, help="Submissions at once. [default: one a core]")


def grade(
    folder: Folder,
    puzzles: Puzzles = None,
    csv: Annotated[Path, typer.Option("--csv", metavar="FILE", help="A row each.")] = Path("grades.csv"),
    json: Annotated[Path, typer.Option("--json", metavar="FILE", help="The reasons.")] = Path("grades.json"),
    jobs: Annotated[int | None, _JOBS] = None,
    timeout: Annotated[float, typer.Option(min=1, max=86400, help="Seconds for one answer.")] = 60,
    memory: Annotated[int, typer.Option(min=512, help="Megabytes for one submission.")] = 2048,
) -> None:
    """Grade a folder of submissions. This runs their code with your permissions: it is not a sandbox.

    Each .py file, notebook or folder in DIR is one submission. PUZZLE may be a range, such as 1-16.
    """
    from warpwise.grading.supervisor import grade_all, rehearse

    chosen = _chosen(puzzles or [])
    require_writable(csv, ".csv")
    require_writable(json, ".json")
    submissions = submissions_in(folder, but=[csv.resolve(), json.resolve()])
    if reason := rehearse(chosen):
        warn(f"kernels will not be compiled, so rules about registers are not judged: {reason}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    graded = grade_all(submissions, chosen, timeout, memory, jobs or cores)
    with typer.progressbar(graded, len(submissions), label="Grading", show_pos=True, file=sys.stderr) as bar:
        count = Counter(each.mark(entry).status for each in bar for entry in chosen)
    save(csv, lambda path: write_whole(path, as_csv(submissions, chosen)))
    save(json, lambda path: write_whole(path, as_json(submissions, chosen, compiled=not reason)))
    tally = ", ".join(f"{count[status]:,} {status}" for status in STATUSES if count[status])
    emit(f"{plural(len(submissions), 'submission')}, {plural(len(chosen), 'puzzle')}: {tally}")
    emit(f"Wrote {csv} and {json}")
    if count["checker-error"]:
        warn("a checker-error is a fault in Warpwise, not in the answer: grade those by hand")


def _chosen(names: list[str]) -> list[Entry]:
    chosen = set()
    for name in filter(None, ",".join(names).split(",")):
        if span := re.fullmatch(r"(\d+)[-–](\d+)", name):
            low, high = sorted(find(end).number for end in span.groups())
            chosen |= {entry for entry in entries() if low <= entry.number <= high}
        else:
            chosen.add(find(name))
    return [entry for entry in entries() if entry in chosen or not chosen]
