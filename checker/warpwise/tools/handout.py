"""`warpwise handout`: the students' copy of a course, which has no solutions.

The sources that students may have are put in a folder of their own, and the stubs and notebooks are generated
from that alone. So nothing else can find its way into them.
"""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from warpwise.course import book, settings, stubs, withheld
from warpwise.course.catalog import Entry, entries
from warpwise.course.chapters import lessons
from warpwise.course.harnesses import HARNESS, HIDDEN
from warpwise.diagnostics.errors import CourseError
from warpwise.tools import authoring
from warpwise.viz.goals import goal_to_save
from warpwise.viz.painter.stored import stored
from warpwise.workspace import answers, folder, laying_out

_README = """\
# {title}

Install Warpwise as your instructor says. Then, in a terminal in this folder:

```sh
warpwise lab        # opens the notebooks, in which you solve the puzzles
warpwise list       # shows the puzzles, and which of them you have solved
warpwise check {number:<4} # checks one from the terminal. `show` draws it, and `hint` helps.
```

If you prefer an editor to a notebook, write your answer in the puzzle's `kernel.py`, under `puzzles`.
Hand in the files that you have changed, or a zip of this whole folder.
Grading may try more cases than `check` does, so be right for all that the task allows.
"""


def make(root: Path, target: Path, keep_hidden: bool, report: Callable[[str], None]) -> list[str]:
    """Writes a folder, or a zip if `target` is named like one. Returns warnings."""
    is_zip = target.suffix.lower() == ".zip"
    if is_zip and target.exists():
        raise CourseError(f"{target} exists already: delete it, or give another name")
    earlier = [] if is_zip else _earlier_files(target)  # found out before the long wait
    sources = dict(_lesson_sources(root))
    for entry in entries(root):
        report(f"Preparing {entry.title}")
        sources |= _puzzle_sources(entry, keep_hidden)
    with tempfile.TemporaryDirectory(prefix="warpwise-handout-") as work:
        staged = Path(work, target.stem)
        for name, content in sources.items():
            folder.write_whole(staged / name, content)
        _require_to_work(root, staged)
        files = laying_out.course_files(staged)
        if is_zip:
            laying_out.lay_out(staged, files)
            archive = shutil.make_archive(str(Path(work, "archive")), "zip", work, staged.name)
            folder.write_whole(target, Path(archive).read_bytes())
        else:
            for path in earlier:
                path.unlink()
            laying_out.lay_out(target, files)
    unplaced = [
        f"no lesson places {each.title}, so no notebook has it" for each in entries(root) if not each.chapter
    ]
    return [*unplaced, *_traces(root, files)]


def _earlier_files(target: Path) -> list[Path]:
    """Those of a handout that nobody has worked in. Any other file may be someone's work, or a solution."""
    if folder.is_installed(target) or target.is_file():
        raise CourseError(f"cannot write a handout to {target}: name a new folder")
    is_handout = settings.settings_of(target).handout
    digests = laying_out.LAID_OUT.read(target) if is_handout else {}
    found = []
    for path in filter(Path.is_file, sorted(target.rglob("*"))):
        name = path.relative_to(target).as_posix()
        if digests.get(name) == folder.digest_of(path):
            found.append(path)
        elif not (name.startswith(".") or "__pycache__" in path.parts):
            whose = "has changed since the last handout" if name in digests else "is not from a handout"
            raise CourseError(f"{path} {whose}, so nothing was written: name a new folder")
    return found


def _lesson_sources(root: Path) -> Iterator[tuple[str, bytes]]:
    title = settings.settings_of(root).title
    quoted = json.dumps(title, ensure_ascii=False)  # which is also how TOML writes a string
    yield settings.FILE, f"version = {settings.VERSION}\ntitle = {quoted}\nhandout = true\n".encode()
    yield "README.md", _README.format(title=title, number=entries(root)[0].number).encode()
    for lesson in [*lessons(root), *root.glob(f"book/text/{book.FRONT}.md")]:
        yield f"book/text/{lesson.name}", book.for_a_handout(lesson, root).encode()
    for path in (path for pattern in book.BESIDE_LESSONS for path in sorted(root.glob(pattern))):
        if path.is_file():
            yield path.relative_to(root).as_posix(), path.read_bytes()


def _puzzle_sources(entry: Entry, keep_hidden: bool) -> dict[str, bytes]:
    authoring.require_a_stub(entry)
    answers.prove(entry, "simulate")
    files = {path.name: path.read_bytes() for path in entry.harness_files}
    if keep_hidden and entry.hidden_path.exists():
        files[HIDDEN] = entry.hidden_path.read_bytes()
    files[withheld.FILE] = (
        withheld.Given(stubs.stub_code(entry), stored(goal_to_save(entry))).as_json().encode()
    )
    return {f"puzzles/{entry.slug}/{name}": content for name, content in files.items()}


def _require_to_work(root: Path, staged: Path) -> None:
    """A harness may need a file that has been left out."""
    for theirs, handed_out in zip(entries(root), entries(staged), strict=True):
        try:
            handed_out.puzzle.first_case()
        except CourseError as error:
            problem = getattr(error, "problem", error)
            where = theirs.folder / HARNESS
            raise CourseError(
                f"{where} does not work without the files that are left out: {problem}"
            ) from None


def _traces(root: Path, files: dict[str, bytes]) -> Iterator[str]:
    """An author may have quoted a solution, in a lesson or a hint. Warpwise's own are public anyway."""
    texts = {name: _squeezed(content.decode(errors="replace")) for name, content in files.items()}
    for entry in entries(root):
        gaps = "" if entry.is_public else _squeezed(stubs.longest_gap(entry))
        for name in (name for name, text in texts.items() if gaps and gaps in text):
            if name.endswith((".md", ".py")):
                yield f"{name} quotes the solution of {entry.title}"


def _squeezed(code: str) -> str:
    return "".join(code.split())
