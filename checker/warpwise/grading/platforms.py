"""Tells whose a file is, from the name that Moodle, Canvas or GitHub Classroom has given it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

# A folder for each student, or else that name in front of each file's. The default group has no ID.
_MOODLE = re.compile(
    r"(?P<who>(?P<name>.+?)(_(?P<id>\d+))?)_assignsubmission_[a-z]+(_(?P<file>.*))?", re.DOTALL
)
# With anonymous grading there is no name, and the ID has letters. A group's name may end in a small number.
_CANVAS = re.compile(
    r"((?P<name>(?!LATE_anon_)[^.]+?(_\d\d?(?=_\d{3,}_\d{5,}_))?)_)??"
    r"(?P<late>(?i:late)_)?(?P<id>\d+|anon_[A-Za-z0-9]+)_"
    r"((?P<upload>\d{3,})_(?P<file>.+)|(?P<page>text|link)\.html)",
    re.DOTALL,
)
_CLASSROOM = re.compile(r"(?P<assignment>.+)-submissions(\.zip)?")
# Canvas adds `-1` to a name that the student has uploaded before, and their own computer adds ` (1)` or ` 2`.
_REPEAT = re.compile(r"(-\d+|-[0-9a-f-]{36}| \(\d+\)| \d+)+(?=\.\w+$)")
MOODLE, CANVAS = "Moodle", "Canvas"


class Layout(StrEnum):
    AUTO = "auto"
    PLAIN = "plain"  # Each file or folder is one submission, whatever its name.
    SINGLE = "single"  # All of it is one student's.


@dataclass(frozen=True)
class Student:
    submission: str  # what their row is called
    name: str | None = None
    id: str | None = None
    platform: str | None = None


@dataclass(frozen=True)
class Upload:
    """One file or folder of a download."""

    student: Student
    file: str | None = None  # the name that the student gave it, if the platform has changed that
    is_late: bool | None = None
    number: int | None = None  # It is higher for a later upload.

    @property
    def first_name(self) -> str | None:
        """What it was called the first time that it was uploaded. A zip and its unpacked folder are one."""
        return _REPEAT.sub("", self.file).removesuffix(".zip") if self.file and self.number else self.file


def uploads_among(names: Sequence[str], folder: str) -> dict[str, Upload]:
    """For those of a folder's `names` that a platform has made."""
    return _of_moodle(names) or _of_canvas(names) or _of_classroom(names, folder)


def _of_moodle(names: Sequence[str]) -> dict[str, Upload]:
    matches = {name: match for name in names if (match := _MOODLE.fullmatch(name))}
    # A row is named after the student's folder of files, if they have one.
    rows = {
        match["who"]: name
        for name, match in matches.items()
        if name.endswith(("_assignsubmission_file", "_assignsubmission_file_"))
    }
    return {
        name: Upload(
            Student(rows.get(match["who"], match["who"]), match["name"], match["id"], MOODLE),
            match["file"] or None,
        )
        for name, match in matches.items()
    }


def _of_canvas(names: Sequence[str]) -> dict[str, Upload]:
    """People put numbers into names too, so most names must fit, and agree with each other as Canvas's do."""
    matches = {name: match for name in names if (match := _CANVAS.fullmatch(name))}
    matches = {name: match for name, match in matches.items() if match["name"] or "anon" in match["id"]}
    people = defaultdict(set)
    for match in matches.values():
        people[match["id"]].add(match["name"])
    uploads = {
        name: Upload(
            Student("_".join(filter(None, match.group("name", "id"))), match["name"], match["id"], CANVAS),
            match["file"] or f"{match['page']}.html",
            bool(match["late"]),
            int(match["upload"] or 0),
        )
        for name, match in matches.items()
    }
    # One upload is there twice if a zip has been unpacked beside itself, or the download over itself.
    files = {(each.number, each.student, each.first_name) for each in uploads.values() if each.number}
    is_consistent = len({number for number, *_ in files}) == len(files)
    is_consistent &= all(len(each) == 1 for each in people.values())
    return uploads if is_consistent and 2 * len(uploads) >= len(names) else {}


def looks_like_canvas(name: str) -> bool:
    return bool(_CANVAS.fullmatch(name))


def _of_classroom(names: Sequence[str], folder: str) -> dict[str, Upload]:
    """`gh classroom clone student-repos` makes ASSIGNMENT-submissions/ASSIGNMENT-USER."""
    match = _CLASSROOM.fullmatch(folder)
    prefix = f"{match['assignment']}-" if match else None
    users = {name: name.removeprefix(prefix) for name in names if prefix and name.startswith(prefix)}
    return {name: Upload(Student(name, user, user, "GitHub Classroom")) for name, user in users.items()}
