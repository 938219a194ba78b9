"""`warpwise site`: builds the web book from the lessons, the harnesses, the docs and the checker."""

import os
import re
import shutil
import string
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from warpwise.course.book import FRONT, IMAGES
from warpwise.course.catalog import course_root, shipped_root
from warpwise.course.chapters import lessons, number_of
from warpwise.course.files import read_text
from warpwise.course.settings import settings_of
from warpwise.diagnostics.errors import CourseError
from warpwise.site import folder, programs, typesetting
from warpwise.site.blocks import Block, blocks_of, requests_for
from warpwise.site.runtime import Runtime
from warpwise.site.worker.outputs import Output

_MOST_AT_ONCE = 4  # Each may take 2 GB.
_FIRST_DOCS = ("web", "glossary", "getting-started", "reference")
_FOR_ANY_COURSE = ("web", "glossary")  # The others are about Warpwise's own puzzles, and quote solutions.
_LINK = re.compile(r"\[([^][]*)\]\(([\w./-]+\.md)[^)]*\)")
Outputs = dict[Block, list[Output]]


def build(target: Path, chapters: Collection[int] = (), report: Callable[[str], None] = print) -> None:
    """With `chapters`, only those and the front page get their outputs, which takes far less time."""
    root = course_root()
    numbered = [number_of(lesson) for lesson in lessons(root)]
    if not numbered:
        raise CourseError(f"the course has no lesson: write one, as {root / 'book' / 'text' / '1_first.md'}")
    if unknown := set(chapters) - set(numbered):
        raise CourseError(
            f"there is no chapter {min(unknown)}: they run from {min(numbered)} to {max(numbered)}"
        )
    programs.require_all()
    folder.earlier_files(target)  # found out before the long wait
    pages = {FRONT: _front(root)} | {lesson.stem: list(blocks_of(lesson, root)) for lesson in lessons(root)}
    to_run = [FRONT, *(each.stem for each in lessons(root) if number_of(each) in (chapters or numbered))]
    with tempfile.TemporaryDirectory(prefix="warpwise-site-") as work:
        runtime = Runtime(Path(work))
        report("Fetching Pyodide, the editor and the packages")
        runtime.fetch()
        report("Compiling the checker for the browser")
        runtime.pack()
        outputs: dict[str, Outputs] = {}
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
            results = pool.map(lambda name: run_page(runtime, name, pages[name]), to_run)
            for number, name in enumerate(to_run, 1):
                report(f"Running the cells of {name} ({number} of {len(to_run)})")
                outputs[name] = next(results)
        report("Making the pages")
        folder.put_in_place(assemble(runtime, pages, outputs), target)


def _front(root: Path) -> list[Block]:
    """A course that has no front page gets a list of its chapters."""
    front = root / "book" / "text" / f"{FRONT}.md"
    if front.exists():
        return list(blocks_of(front, root))
    title = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", settings_of(root).title)
    chapters = "\n".join(f"- []({quote(lesson.name)})" for lesson in lessons(root))
    about = "Answers are checked in your browser. [The web book](../../docs/web.md) says how to hand them in."
    return [f"# {title}\n\n{chapters}\n\n{about}"]


def run_page(runtime: Runtime, name: str, blocks: list[Block]) -> Outputs:
    requests = requests_for(blocks)
    outputs = dict(zip(requests, runtime.outputs(list(requests.values())), strict=True))
    for block, request in requests.items():
        if errors := [output["text"] for output in outputs[block] if output["kind"] == "error"]:
            code = request["cells"][request["index"]]["text"]
            raise CourseError(f"in the browser's Python, a cell of {name} fails:\n\n{code}\n\n{errors[0]}")
    return outputs


def assemble(runtime: Runtime, pages: dict[str, list[Block]], outputs: dict[str, Outputs]) -> Path:
    """Returns the folder of the finished site."""
    from warpwise.site.pages import PageWriter  # It needs MyST's parser, which may be what is missing.

    sources, site = runtime.work / "sources", runtime.work / "site"
    root = course_root()
    docs = _copy_docs(
        shipped_root() / "docs", sources / "docs", () if root == shipped_root() else _FOR_ANY_COURSE
    )
    if (root / IMAGES).is_dir():
        shutil.copytree(root / IMAGES, sources / Path(IMAGES).name)
    for name, blocks in pages.items():
        text = PageWriter(outputs.get(name, {}), site).markdown(blocks)
        if name == FRONT:
            text += typesetting.contents("The course", [each for each in pages if each != FRONT])
            text += typesetting.contents("The manual", docs)
        (sources / ("index.md" if name == FRONT else f"{name}.md")).write_text(text, encoding="utf-8")
    if root != shipped_root():
        _drop_links_to_what_is_left_out(sources)
    runtime.publish(sources / "_static")
    typesetting.typeset(sources, site, settings_of(root).title)
    return site


def _copy_docs(source: Path, target: Path, only: Collection[str]) -> list[str]:
    """Returns their names, with those that a student needs first."""
    target.mkdir(parents=True)
    for picture in source.glob("*.png"):
        shutil.copy(picture, target)
    names = sorted(only or (path.stem for path in source.glob("*.md")))
    for name in names:
        text = (source / f"{name}.md").read_text(encoding="utf-8")
        (target / f"{name}.md").write_text(text.replace("](../book/text/", "](../"), encoding="utf-8")
    return [f"docs/{name}" for name in dict.fromkeys([*_FIRST_DOCS, *names]) if name in names]


def _drop_links_to_what_is_left_out(sources: Path) -> None:
    """The manual links to pages that another course's site does not have. The links' words stay."""
    for page in sources.glob("docs/*.md"):
        text = _LINK.sub(
            lambda link: link[0] if (sources / "docs" / link[2]).exists() else link[1], read_text(page)
        )
        page.write_text(text, encoding="utf-8")
