"""The public modules export what the docs describe, and nothing else."""

import importlib
import re

import pytest

from tests.support import ROOT

PAGES = {
    "warpwise": "reference.md",
    "warpwise.exercises": None,
    "warpwise.lessons": None,
    "warpwise.layout": "layouts.md",
    "warpwise.ptx": "ptx.md",
    "warpwise.puzzle": "writing-a-puzzle.md",
    "warpwise.puzzle.rules": "writing-a-puzzle.md",
    "warpwise.tensor": "tensors.md",
}
FOR_STUDENTS = ["README.md", "docs/*.md", "book/text/*.md", "solutions/*.py", "puzzles/*/starter.py"]


def exported(module):
    return set(importlib.import_module(module).__all__)


def manual(module):
    """Its row in the reference, and its own page."""
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    row = "".join(re.findall(rf"^\| \[?`{re.escape(module)}`\S* \|(.*\n)", reference, re.MULTILINE))
    return row + ((ROOT / "docs" / PAGES[module]).read_text(encoding="utf-8") if PAGES[module] else "")


@pytest.mark.parametrize("module", PAGES)
def test_each_public_name_exists_and_is_documented(module):
    prose = re.sub(r"```.*?```", "", manual(module), flags=re.DOTALL)
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", prose))))
    assert exported(module) - documented == set()
    assert exported(module) - set(dir(importlib.import_module(module))) == set()


@pytest.mark.parametrize("module", PAGES)
def test_each_function_that_a_table_documents_is_public(module):
    text = re.sub(
        r"\| Instead of.*?\n\n|\| It has.*?\n\n|\| An `Mma`.*?\n\n", "", manual(module), flags=re.DOTALL
    )
    heads = " ".join(re.findall(r"^\|([^|]*)\|", text, re.MULTILINE)) or text
    called = set(re.findall(r"`(\w+)\(", heads)) - {"layout", "len", "MMA"}  # variables, and Python's own
    on_the_page = [each for each in PAGES if PAGES[each] == PAGES[module]]
    assert called and called.difference(*map(exported, ["warpwise", *on_the_page])) == set()


def test_students_are_shown_public_names_alone():
    used = set()
    for path in (path for pattern in FOR_STUDENTS for path in ROOT.glob(pattern)):
        text = path.read_text(encoding="utf-8") if path.name != "extending.md" else ""  # for contributors
        for module, names in re.findall(r"^from (warpwise\S*) import (\([^)]*\)|.*)", text, re.MULTILINE):
            used |= {(module, name) for name in re.findall(r"(?<!as )\b(?!as )\w+", names.partition("#")[0])}
        used |= {("warpwise.ptx", name) for name in re.findall(r"\bptx\.(?!md\b)(\w+)", text)}
    public = {(module, name) for module in PAGES for name in exported(module)}
    public |= {tuple(module.split(".")) for module in PAGES}
    assert used and used - public == set()
