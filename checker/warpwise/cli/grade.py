"""`warpwise grade`."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from warpwise.cli.options import Puzzles, require_writable, save
from warpwise.course.catalog import course_root, entries, find_all
from warpwise.course.settings import settings_of
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.wording import plural
from warpwise.grading.platforms import Layout, Student
from warpwise.workspace.folder import write_whole

Item = TypeVar("Item")
_DOWNLOAD = typer.Argument(metavar="DOWNLOAD", show_default=False)
_JOBS = typer.Option("--jobs", "-j", min=1, help="Submissions at once. [default: one a core]")
_POINTS = typer.Option("--points", metavar="PUZZLE=N", help="What a puzzle is worth. It can be repeated.")
_PART_MARKS = typer.Option(metavar="SHARE", help="For a right result that breaks a rule: from 0 to 1.")
_FEEDBACK = typer.Option(metavar="DIR", help="Write a page for each student, and one about the class.")
_GRADESCOPE = typer.Option(metavar="FILE", help="Write results.json, for DOWNLOAD as one student's work.")
_LAYOUT = typer.Option(help="plain: each file or folder is a student. single: it is all one student's.")
_LINES_OF_PROGRESS = 10


def grade(
    download: Annotated[Path, _DOWNLOAD],
    puzzles: Puzzles = None,
    csv: Annotated[Path, typer.Option("--csv", metavar="FILE", help="A row each.")] = Path("grades.csv"),
    json: Annotated[Path, typer.Option("--json", metavar="FILE", help="The reasons.")] = Path("grades.json"),
    feedback: Annotated[Path | None, _FEEDBACK] = None,
    gradescope: Annotated[Path | None, _GRADESCOPE] = None,
    points: Annotated[list[str] | None, _POINTS] = None,
    part_marks: Annotated[float | None, _PART_MARKS] = None,
    layout: Annotated[Layout, _LAYOUT] = Layout.AUTO,
    jobs: Annotated[int | None, _JOBS] = None,
    timeout: Annotated[float, typer.Option(min=1, max=86400, help="Seconds for one answer.")] = 60,
    memory: Annotated[int, typer.Option(min=512, help="Megabytes for one submission.")] = 2048,
) -> None:
    """Grade a class. This runs the students' code with your permissions: it is not a sandbox.

    DOWNLOAD is a zip or a folder, from Moodle, Canvas or GitHub Classroom, or with a file or a folder for
    each student. PUZZLE may be a range, such as 1-16.
    """
    from warpwise.grading import summary
    from warpwise.grading.archives import Unpacker
    from warpwise.grading.downloads import Download
    from warpwise.grading.feedback import Feedback
    from warpwise.grading.points import scheme_for
    from warpwise.grading.reports import as_csv, as_json, for_gradescope
    from warpwise.grading.supervisor import Orders, grade_all, rehearse

    chosen = find_all(",".join(puzzles or [])) or entries()
    scheme, settings = scheme_for(chosen, points or [], part_marks), settings_of(course_root())
    for path, suffix in (csv, ".csv"), (json, ".json"), (gradescope, ".json"):
        if path:
            require_writable(path, suffix)
    outputs = [path.resolve() for path in (csv, json, feedback, gradescope) if path]
    with tempfile.TemporaryDirectory(prefix="warpwise-download-", ignore_cleanup_errors=True) as scratch:
        divided = Download(download, chosen, Unpacker(Path(scratch).resolve()), outputs)
        submissions = divided.submissions(Layout.SINGLE if gradescope else layout)
        notes = divided.notes
        if reason := rehearse(chosen):
            notes.append(f"kernels will not be compiled, so rules about registers are not judged: {reason}")
        if settings.handout:
            notes.append(
                "this is a handout, which lacks the points and may lack hidden cases: grade in your course"
            )
        for note in notes:
            warn(note)
        emit(f"The course is {settings.title}, in {course_root()}", stream=sys.stderr)
        open_pages = partial(Feedback, title=settings.title, scheme=scheme, submissions=submissions)
        pages = save(feedback, open_pages) if feedback else None
        graded = grade_all(submissions, Orders(chosen, timeout, memory, bool(pages)), jobs or _cores())
        for submission, pictures in _with_progress(graded, [each.student for each in submissions]):
            if pages:
                pages.write_for(submission, pictures)
    of_students = [f"{each.name}: {note}" for each in submissions for note in each.notes]
    reports = {csv: as_csv(submissions, scheme), json: as_json(submissions, scheme, not reason, notes)}
    if gradescope:
        reports[gradescope] = for_gradescope(submissions[0], scheme)
    for path, content in reports.items():
        save(path, partial(write_whole, content=content))
    if pages:
        pages.write_for_the_class([*notes, *of_students])
    emit(summary.in_short(submissions, chosen))
    *others, last = [*reports, feedback] if feedback else reports
    emit(f"Wrote {', '.join(map(str, others))} and {last}")
    for note in [*of_students, *summary.troubles(submissions, chosen)]:
        warn(note)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_progress(graded: Iterable[Item], students: Sequence[Student]) -> Iterator[Item]:
    """A bar in a terminal, and a few lines in a log."""
    platforms = " and ".join(sorted(filter(None, {each.platform for each in students})))
    total = len(students)
    label = f"Grading {plural(total, 'submission')}" + (f" from {platforms}" if platforms else "")
    with typer.progressbar(graded, total, label=label, show_pos=True, file=sys.stderr) as bar:
        for count, item in enumerate(bar, 1):
            yield item
            if not sys.stderr.isatty() and (
                count % max(total // _LINES_OF_PROGRESS, 1) == 0 or count == total
            ):
                print(f"  {count}/{total}", file=sys.stderr, flush=True)
