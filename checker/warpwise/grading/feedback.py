"""A page for each student, and one about the class. Each is a single file with no script."""

import base64
import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import quote

from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import printable
from warpwise.grading.points import Scheme
from warpwise.grading.submissions import NOT_THE_STUDENTS_FAULT, Mark, Submission
from warpwise.grading.summary import common_findings, count_passed
from warpwise.viz import theme
from warpwise.workspace.folder import write_whole

CLASS_PAGE = "class.html"
STUDENTS = "students"  # the folder of their pages
_PAGE = Path(__file__).with_name("page.html")
_GENERATOR = b'<meta name="generator" content="Warpwise">'
_LONGEST_NAME = 180  # bytes
_MEANINGS = {
    "checker-error": NOT_THE_STUDENTS_FAULT,
    "unsolved": "There is no answer yet where the stub asks for one.",
}


@dataclass(frozen=True)
class Picture:
    svg: str
    description: str


Pictures = dict[tuple[str, int], Picture]  # by file and puzzle


class Feedback:
    def __init__(self, folder: Path, title: str, scheme: Scheme, submissions: Sequence[Submission]) -> None:
        self.folder, self.title, self.scheme, self.submissions = folder, title, scheme, submissions
        self._files = _file_names(submissions)
        for name in [CLASS_PAGE, *self._files.values()]:  # found out before the long wait
            if (folder / name).exists() and _GENERATOR not in (folder / name).read_bytes():
                raise CourseError(
                    f"{folder / name} is not a page of feedback, so it cannot be replaced: move it"
                )
        (folder / STUDENTS).mkdir(parents=True, exist_ok=True)

    def write_for(self, submission: Submission, pictures: Pictures) -> None:
        scheme, rows, sections = self.scheme, [], []
        for entry in scheme.puzzles:
            mark = submission.mark(entry)
            link = f'<a href="#p{entry.number}">{_text(entry.title)}</a>'
            rows.append([link, _status(mark), f"{scheme.points(entry, mark)} of {scheme.worth[entry]}"])
            sections.append(self._section(entry, mark, pictures.get((mark.file or "", entry.number))))
        total = f"<p><b>{scheme.total(submission)} of {scheme.out_of} points</b> in {_text(self.title)}</p>"
        body = [total, _table(["Puzzle", "Result", "Points"], rows)]
        body += [f"<p>This was not graded: {_prose(message)}</p>" for message in submission.unreadable()]
        body += sections
        self._write(self._files[id(submission)], f"Feedback for {_who(submission)}", body)

    def _section(self, entry: Entry, mark: Mark, picture: Picture | None) -> str:
        parts = [f'<h2 id="p{entry.number}">{_text(entry.title)}: {_status(mark)}</h2>']
        if mark.broken_rule and self.scheme.part_marks:
            parts.append("<p>The result is right, so it gets part marks.</p>")
        if mark.is_on_a_hidden_case:
            parts.append(
                "<p>It fails a hidden case. An answer has to be right for all that the task allows.</p>"
            )
        if mark.status in _MEANINGS:
            parts.append(f"<p>{_MEANINGS[mark.status]}</p>")
        else:
            parts.append(f"<pre>{_text(mark.text)}</pre>" if mark.text else f"<p>{_prose(mark.message)}</p>")
        if picture:
            source = f"data:image/svg+xml;base64,{base64.b64encode(picture.svg.encode()).decode()}"
            parts.append(
                f'<div class="picture"><img src="{source}" alt="{_text(picture.description)}"></div>'
            )
        return "\n".join(parts)

    def write_for_the_class(self, notes: Sequence[str]) -> None:
        scheme = self.scheme
        body = ["<p>This page is for the instructor: it has every student's grade.</p>"]
        if notes:
            body += [
                "<h2>To look at</h2>",
                f"<ul>{''.join(f'<li>{_text(note)}</li>' for note in notes)}</ul>",
            ]
        body += [
            "<h2>The most common findings</h2>",
            *map(self._findings, scheme.puzzles),
            "<h2>Students</h2>",
        ]
        rows = [
            [
                f'<a href="{quote(self._files[id(each)])}">{_text(_who(each))}</a>',
                str(scheme.total(each)),
                *(_status(each.mark(entry)) for entry in scheme.puzzles),
            ]
            for each in self.submissions
        ]
        headings = ["Student", f"Points, of {scheme.out_of}", *(entry.title for entry in scheme.puzzles)]
        self._write(CLASS_PAGE, self.title, [*body, _table(headings, rows)])

    def _findings(self, entry: Entry) -> str:
        findings = common_findings(self.submissions, entry)
        passed = count_passed(self.submissions, entry)
        heading = f"<h3>{_text(entry.title)}: {passed:,} of {len(self.submissions):,} passed</h3>"
        rows = [[f"{len(each.submissions):,}", _text(each.label), _prose(each.example)] for each in findings]
        return heading + (_table(["Students", "Finding", "For example"], rows) if rows else "")

    def _write(self, name: str, title: str, body: list[str]) -> None:
        template = Template(_PAGE.read_text(encoding="utf-8"))
        page = template.substitute(title=_text(title), body="\n".join(body), dark=theme.FILTER)
        write_whole(self.folder / name, page.encode())


def _file_names(submissions: Sequence[Submission]) -> dict[int, str]:
    """By each one's identity. They differ even on a file system that ignores case."""
    names, taken = {}, set()
    for submission in submissions:
        plain = re.sub(r"[^\w .,'()-]|^\W", "_", submission.name)
        name = stem = plain.encode()[-_LONGEST_NAME:].decode(errors="ignore")  # An ID is at the end.
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{stem} ({count})"
        taken.add(name.casefold())
        names[id(submission)] = f"{STUDENTS}/{name}.html"
    return names


def _who(submission: Submission) -> str:
    student = submission.student
    if student.name and student.id and student.name != student.id:
        return f"{student.name} ({student.id})"
    return student.name or student.submission


def _status(mark: Mark) -> str:
    tone = "passed" if mark.status == "passed" else "failed"
    return f'<span class="{tone}">{"breaks a rule" if mark.broken_rule else _text(mark.status)}</span>'


def _table(headings: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{_text(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<div class="table"><table><tr>{head}</tr>\n{body}</table></div>'


def _prose(message: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", _text(message))


def _text(words: str) -> str:
    return html.escape(printable(words))
