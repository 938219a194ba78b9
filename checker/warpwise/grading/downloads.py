"""Divides a download into submissions. Where it cannot tell whose a file is, it says so."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from warpwise.course import settings
from warpwise.course.catalog import Entry, course_root, shipped_root
from warpwise.diagnostics.errors import CourseError
from warpwise.grading import ours
from warpwise.grading.archives import Allowance, BadArchive, Unpacker, is_zip
from warpwise.grading.gathering import Gatherer, is_source
from warpwise.grading.litter import is_litter
from warpwise.grading.platforms import (
    CANVAS,
    MOODLE,
    Layout,
    Student,
    Upload,
    looks_like_canvas,
    uploads_among,
)
from warpwise.grading.submissions import Submission
from warpwise.source.reading import UnreadableFile, read_text

Uploads = dict[Path, Upload]
_MOST_WRAPPERS = 8
_ELSEWHERE = (
    "students have handed in copies of another course than Warpwise's. To grade that, run this inside it"
)


@dataclass
class Download:
    path: Path
    puzzles: Sequence[Entry]
    unpacker: Unpacker
    ignored: Collection[Path] = ()  # the grades and the feedback of an earlier run
    notes: list[str] = field(default_factory=list)  # for the instructor

    def submissions(self, layout: Layout) -> list[Submission]:
        self.path = self.path.resolve()
        if layout is Layout.SINGLE and self.path.exists():
            uploads = _plain([self.path])
        else:
            entries = self._entries_of_the_class()
            uploads = _plain(entries) if layout is Layout.PLAIN else self._divided(entries, self.path.name)
        if not uploads:
            raise CourseError(f"there are no submissions in {self.path}")
        by_student: dict[Student, Uploads] = {}
        for path, upload in uploads.items():
            by_student.setdefault(upload.student, {})[path] = upload
        found = [self._submission(student, theirs) for student, theirs in by_student.items()]
        return sorted(found, key=lambda submission: submission.name)

    def _submission(self, student: Student, uploads: Uploads) -> Submission:
        lateness = [upload.is_late for upload in uploads.values() if upload.is_late is not None]
        gatherer = Gatherer(self.unpacker)
        files = gatherer.files_of(uploads)
        if (
            gatherer.has_seen(settings.FILE)
            and course_root() == shipped_root()
            and _ELSEWHERE not in self.notes
        ):
            self.notes.append(_ELSEWHERE)
        return Submission(student, files, max(lateness, default=None))

    def _entries_of_the_class(self) -> list[Path]:
        if self.path.is_file() and not is_zip(self.path):
            advice = "For one student's file, add `--layout single`"
            raise CourseError(f"{self.path} is neither a folder nor a .zip. {advice}")
        try:
            entries = self._entries(self.path, None)
        except BadArchive as problem:
            raise CourseError(f"{self.path} {problem}") from None
        except OSError as error:
            raise CourseError(f"cannot read the folder {self.path}: {error.strerror}") from None
        if _is_a_copy(entries):
            advice = "name the folder that holds all the copies, or add `--layout single`"
            raise CourseError(f"{self.path} is one copy of the course: {advice}")
        return entries

    def _entries(self, path: Path, allowance: Allowance | None) -> list[Path]:
        folder = self.unpacker.unpacked(path, allowance) if is_zip(path) else path
        return [
            each for each in sorted(folder.iterdir()) if not (is_litter(each.name) or each in self.ignored)
        ]

    def _inside(self, path: Path, allowance: Allowance | None) -> tuple[list[Path], str]:
        """The entries past any wrappers, and the name of their folder. There are none in a plain file."""
        entries, name = [path], path.name
        for _ in range(_MOST_WRAPPERS):
            holders = [each for each in entries if _may_hold_answers(each)]
            is_wrapper = len(holders) == 1 and not (is_source(holders[0]) and holders[0].is_file())
            if not is_wrapper or (holders != [path] and self._is_one_students(holders[0], name)):
                break
            try:
                strays = [each for each in entries if each not in holders]
                entries, name = [*self._entries(holders[0], allowance), *strays], holders[0].name
            except (BadArchive, OSError):  # Its owner gets the message.
                break
        return ([] if entries == [path] else entries), name

    def _is_one_students(self, path: Path, folder: str) -> bool:
        return bool(uploads_among([path.name], folder)) or ours.is_named_by_the_course(path)

    def _divided(self, entries: list[Path], folder: str) -> Uploads:
        uploads = _of_a_platform(entries, folder)
        holders = [each for each in entries if _may_hold_answers(each)]
        if not uploads and len(holders) == 1 and (inside := self._class_inside(holders[0])):
            strays = [each for each in entries if each not in holders]
            return self._divided([*inside[0], *strays], inside[1])
        self._doubt_the_names(entries, uploads)
        others = {each: self._inside(each, Allowance()) for each in entries if each not in uploads}
        nested = {each: _of_a_platform(*inside) for each, inside in others.items()}
        are_all_downloads = all(each in uploads or nested[each] for each in holders)
        for entry, inside in others.items():
            if nested[entry] and (are_all_downloads or _is_surely_a_download(nested[entry])):
                self.notes.append(f"{entry.name} is a download itself, and its students are graded too")
                uploads = _joined(uploads, self._divided(*inside), entry)
            else:
                self._doubt_that_it_is_one(entry, inside[0], is_only=len(holders) == 1)
                uploads = _joined(uploads, _plain([entry]), entry)
        self._doubt_the_rows(uploads)
        return uploads

    def _doubt_the_names(self, entries: list[Path], uploads: Uploads) -> None:
        """Where a platform's names may not be what they seem."""
        if not uploads and len(alike := [each.name for each in entries if looks_like_canvas(each.name)]) > 1:
            self.notes.append(
                f"names such as {alike[0]} look like Canvas's, but two share an ID or an upload's number as "
                "Canvas's never do. So each file gets a row. If they are Canvas's, grade the zip that it gave"
            )
        of_canvas = {path: upload for path, upload in uploads.items() if upload.student.platform == CANVAS}
        files = {upload.first_name: path for path, upload in of_canvas.items() if _may_hold_answers(path)}
        names = {upload.student.name for upload in of_canvas.values()}
        if len(files) > 1 and len(names) == 1 and None not in names:  # as in hw_1_20270101_one.py
            doubt = (
                f"the files are named as if Canvas had them all from {names.pop()}. "
                "If each is another student's, add `--layout plain`"
            )
            if len({upload.student for upload in of_canvas.values()}) == 1 and self._rivals(
                [*files.values()]
            ):
                raise CourseError(f"{doubt}. If they are one student's, add `--layout single`")
            self.notes.append(doubt)
        for path, upload in uploads.items():
            inner = _of_a_platform([*path.glob("*")], "")
            for other, theirs in inner.items():
                if theirs.student.platform == MOODLE and theirs.student.id != upload.student.id:
                    raise CourseError(
                        f"{other.name} lies inside {path.name}, and is another student's: move it out"
                    )

    def _doubt_the_rows(self, uploads: Uploads) -> None:
        plain = [path for path, upload in uploads.items() if not upload.student.platform]
        if plain and len(plain) < len(uploads):
            names = ", ".join(path.name for path in plain)
            self.notes.append(f"these are not named as the others are, and get a row each: {names}")
        stems = Counter(path.stem if path.is_file() else path.name for path in plain)
        for stem in (stem for stem, count in stems.items() if count > 1):
            self.notes.append(
                f"{stem} has {stems[stem]} rows. If that is one student, put their files in a folder"
            )

    def _class_inside(self, only: Path) -> tuple[list[Path], str] | None:
        """The only folder or zip of a download may be a wrapper around the class, or else its one student."""
        entries, name = self._inside(only, None)
        if _of_a_platform(entries, name):
            return entries, name
        rivals = self._rivals(entries)
        if _are_a_class(rivals):
            self.notes.append(
                f"{name} is taken for the class, and each of its {len(entries)} entries for a student. "
                "If it is one student's work, add `--layout plain`"
            )
            return entries, name
        if rivals and not any(map(ours.is_named_by_the_course, entries)):
            raise CourseError(
                f"{name} may be a class or one student, since {rivals[0].name} and {rivals[1].name} in it "
                f"answer the same puzzle. If it is a class, unpack it if need be, and name {name} itself. "
                "If it is one student, add `--layout plain`"
            )
        return None

    def _doubt_that_it_is_one(self, entry: Path, inside: list[Path], is_only: bool) -> None:
        rivals = self._rivals(inside)
        has_parts = len(inside) > 1 and not any(map(ours.is_named_by_the_course, inside))
        if _are_a_class(rivals) or (has_parts and (rivals or is_only)):
            self.notes.append(
                f"{entry.name} is graded as one student's work, though it may be several students'. "
                "If it is, grade it by itself"
            )

    def _rivals(self, entries: list[Path]) -> list[Path]:
        """Those that answer the puzzle which most of them answer, if two do. Students would."""
        candidates = [each for each in entries if not ours.is_named_by_the_course(each)]
        if _is_a_copy(entries) or len(candidates) < 2:
            return []
        answered = {each: set(self._kernels_in(each)) for each in candidates}
        counts = Counter(name for names in answered.values() for name in names)
        commonest = [name for name, count in counts.most_common(1) if count > 1]
        return [each for each, names in answered.items() if names.intersection(commonest)]

    def _kernels_in(self, entry: Path) -> Iterator[str]:
        wanted = re.compile(rf"def +({'|'.join(puzzle.kernel_name for puzzle in self.puzzles)}) *\(")
        for file in Gatherer(self.unpacker).files_of(_plain([entry])):
            try:
                text = read_text(file.path)
            except UnreadableFile:
                continue
            if not ours.END_OF_A_GAP.search(text):
                yield from wanted.findall(text)


def _plain(entries: list[Path]) -> Uploads:
    return {path: Upload(Student(path.name)) for path in entries}


def _of_a_platform(entries: list[Path], folder: str) -> Uploads:
    uploads = uploads_among([each.name for each in entries], folder)
    return {each: uploads[each.name] for each in entries if each.name in uploads}


def _is_surely_a_download(uploads: Uploads) -> bool:
    """A student's own files may happen to be named like Canvas's or GitHub's, though not after two people."""
    students = {upload.student for upload in uploads.values()}
    on_canvas = {each.name or each.id for each in students if each.platform == CANVAS}
    return len(on_canvas) > 1 or any(each.platform == MOODLE for each in students)


def _joined(known: Uploads, more: Uploads, entry: Path) -> Uploads:
    """Nothing tells which of two downloads is the later."""
    students = {upload.student for upload in known.values()}
    if twice := [upload.student for upload in more.values() if upload.student in students]:
        raise CourseError(
            f"{twice[0].submission} is there twice, once in {entry.name}. "
            "Name the one download that is to be graded, or move the other away"
        )
    return known | more


def _may_hold_answers(path: Path) -> bool:
    return path.is_dir() or is_zip(path) or is_source(path)


def _is_a_copy(entries: list[Path]) -> bool:
    return any(each.name == settings.FILE or (each.name == "puzzles" and each.is_dir()) for each in entries)


def _are_a_class(rivals: list[Path]) -> bool:
    """A student may well hand in two files that answer a puzzle, but hardly three, or two folders."""
    return len(rivals) > 2 or (
        len(rivals) == 2 and not any(each.is_file() and is_source(each) for each in rivals)
    )
