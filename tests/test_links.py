"""Each link within the course leads somewhere, in a clone and in a folder from `init`."""

import re

import nbformat

from tests.support import ROOT
from warpwise.workspace import laying_out


def prose_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        text = "\n".join(
            cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "markdown"
        )
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def anchors_of(path):
    """Jupyter only replaces a heading's spaces. Sites that show Markdown also drop its punctuation."""
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    if path.suffix != ".ipynb":
        headings = [re.sub(r"[^\w -]", "", each).lower() for each in headings]
    return [each.replace(" ", "-") for each in headings]


def broken_links(pages):
    broken, count = [], 0
    for page in pages:
        prose = re.sub(r"`[^`]*`", "", prose_of(page))
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)", prose):
            count += 1
            linked = page.parent / target if target else page
            if not linked.exists() or (anchor and anchor not in anchors_of(linked)):
                broken.append(f"{page.parent.name}/{page.name}: {target}#{anchor}")
    assert count
    return broken


def test_the_links_of_the_docs():
    assert broken_links([ROOT / "README.md", *ROOT.glob("docs/*.md")]) == []


def test_the_links_of_all_that_is_handed_out(tmp_path):
    laying_out.lay_out(tmp_path, laying_out.course_files(ROOT))
    assert broken_links([*tmp_path.rglob("*.ipynb"), *tmp_path.rglob("*.md")]) == []
