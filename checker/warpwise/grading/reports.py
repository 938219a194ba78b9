"""Grades as CSV, for a spreadsheet; as JSON, with the reasons; and as Gradescope's `results.json`."""

import csv
import io
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from warpwise.course.catalog import Entry
from warpwise.diagnostics.terminal import printable
from warpwise.grading.points import Scheme
from warpwise.grading.submissions import NOT_THE_STUDENTS_FAULT, Mark, Submission
from warpwise.grading.summary import common_findings


def as_csv(submissions: Sequence[Submission], scheme: Scheme) -> bytes:
    rows = [_row(each, scheme) for each in submissions]
    # A column that would be empty, as the IDs are for a plain folder, is left out.
    columns = [column for column in rows[0] if any(row[column] is not None for row in rows)]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _row(submission: Submission, scheme: Scheme) -> dict[str, object]:
    marks = {entry: submission.mark(entry) for entry in scheme.puzzles}
    row: dict[str, object] = {"submission": submission.name}
    row |= {"passed": scheme.passes(submission), "out_of": len(marks)}
    row |= {entry.slug: mark.status for entry, mark in marks.items()}
    row |= {"student": submission.student.name, "id": submission.student.id}
    row["late"] = None if submission.is_late is None else ("yes" if submission.is_late else "no")
    if not scheme.only_counts_passes:
        row |= {"points": scheme.total(submission), "points_out_of": scheme.out_of}
        row |= {f"{entry.slug}_points": scheme.points(entry, mark) for entry, mark in marks.items()}
    return {column: _inert(value) if isinstance(value, str) else value for column, value in row.items()}


def _inert(name: str) -> str:
    """A spreadsheet takes a cell that begins with an apostrophe for text, and never for a formula.

    One that splits rows at semicolons heeds only the first column's quotes, so a cell may begin after any.
    """
    parts = printable(name).replace("\n", r"\n").replace("\t", r"\t").split(";")
    return ";".join(f"'{part}" if _is_formula(part) else part for part in parts)


def _is_formula(cell: str) -> bool:
    return unicodedata.normalize("NFKC", cell).replace('"', "").lstrip().startswith(("=", "+", "-", "@"))


def as_json(submissions: Sequence[Submission], scheme: Scheme, compiled: bool, notes: Sequence[str]) -> bytes:
    return _encoded(
        {
            "version": 1,
            "compiled": compiled,
            "out_of": len(scheme.puzzles),
            "points_out_of": scheme.out_of,
            "notes": list(notes),
            "submissions": [_submission_json(each, scheme) for each in submissions],
            "common_findings": [
                {"puzzle": entry.number, **asdict(common)}
                for entry in scheme.puzzles
                for common in common_findings(submissions, entry)
            ],
        }
    )


def _submission_json(submission: Submission, scheme: Scheme) -> dict[str, Any]:
    return {
        "submission": submission.name,
        "student": submission.student.name,
        "id": submission.student.id,
        "late": submission.is_late,
        "passed": scheme.passes(submission),
        "points": scheme.total(submission),
        "notes": submission.notes,
        "puzzles": [_mark_json(entry, submission.mark(entry), scheme) for entry in scheme.puzzles],
    }


def _mark_json(entry: Entry, mark: Mark, scheme: Scheme) -> dict[str, Any]:
    return {
        "puzzle": entry.number,
        "status": mark.status,
        "message": mark.message,
        "file": mark.file,
        "verdict": mark.verdict,
        "points": scheme.points(entry, mark),
        "points_out_of": scheme.worth[entry],
    }


def for_gradescope(submission: Submission, scheme: Scheme) -> bytes:
    """Every format is declared as text, since Gradescope can also take an output for HTML."""
    tests = []
    for entry in scheme.puzzles:
        mark = submission.mark(entry)
        test: dict[str, Any] = {"name": entry.title, "name_format": "text", "number": str(entry.number)}
        test |= {"score": scheme.points(entry, mark), "max_score": scheme.worth[entry]}
        test |= {"status": "passed" if mark.status == "passed" else "failed"}
        tests.append(test | {"output": printable(_told_at_once(mark)), "output_format": "text"})
    output = f"{scheme.passes(submission)} of {len(tests)} puzzles passed."
    results = {"score": scheme.total(submission), "output": output, "output_format": "text"}
    return _encoded(results | {"stdout_visibility": "hidden", "tests": tests})


def _told_at_once(mark: Mark) -> str:
    """A student can hand in again and again there, so nothing of a hidden case is shown."""
    if mark.is_on_a_hidden_case:
        return f"It fails a hidden case, with a finding of the kind {mark.finding}."
    if mark.status == "checker-error":
        return NOT_THE_STUDENTS_FAULT
    return mark.text or f"{mark.status}: {mark.message}"


def _encoded(document: dict[str, Any]) -> bytes:
    return (json.dumps(document, indent=1) + "\n").encode()
