"""Brings a notebook up to date, cell by cell. All that the student wrote or edited is kept, in order."""

import difflib
import re
import secrets
from dataclasses import dataclass
from typing import Any

from warpwise.course import stamps
from warpwise.course.catalog import entries
from warpwise.source.reading import source_of

Document = dict[str, Any]

_ROLES = (  # of the cells that are there to be edited. The student's version takes the place of the course's.
    r"^\s*def\s+(?P<answer>\w+)\s*\(",
    r"check_exercise\(.(?P<exercise>\w+)",
    r"^hint\(\W?(?P<hint>\w+)",
    r"^show\((?P<goal>\d+)\)",
    r"^show\(\d+, *(?P<picture>\w+)",
)
_CHECK = r"\bcheck\(\d+, *(\w+)"
_LEAST_LIKENESS = 0.5  # of a cell to its revised version


@dataclass(eq=False)
class _Cell:
    json: Document
    digest: str
    roles: list[str]
    key: str  # equal for a cell of the student's notebook and the course's cell that it stands for
    is_edited: bool = False

    @classmethod
    def of(cls, json: Document) -> "_Cell":
        digest = stamps.cell_digest(source_of(json))
        roles = _roles_of(source_of(json)) if json["cell_type"] == "code" else []
        return cls(json, digest, roles, roles[0] if roles else digest)


@dataclass(frozen=True)
class Merged:
    document: Document
    own_cells: int  # how many the student wrote or edited


def merged(mine: Document, base: list[str], course: Document) -> Merged:
    """A three-way merge, in which `base` has the digests of the cells that `mine` was handed out with."""
    old, new = ([_Cell.of(cell) for cell in document["cells"]] for document in (mine, course))
    _mark_edits(old, base, new)
    _mark_indirect_answers(old, new)
    answered = {role for cell in old if cell.is_edited for role in cell.roles if role.startswith("answer")}
    deleted = set(base) - {cell.digest for cell in old}
    cells: list[Document] = []
    matcher = difflib.SequenceMatcher(None, [cell.key for cell in old], [cell.key for cell in new], False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        olds, news = old[old_start:old_end], new[new_start:new_end]
        if tag == "equal":
            cells += map(_either, olds, news)
        else:  # a stub that is put back would hide an answer that has been moved
            wanted = [cell for cell in news if cell.key not in answered and cell.digest not in deleted]
            cells += _interleaved(olds, wanted)
    metadata = (
        course["metadata"] | (mine.get("metadata") or {}) | {stamps.KEY: course["metadata"][stamps.KEY]}
    )
    return Merged(course | {"cells": cells, "metadata": metadata}, sum(cell.is_edited for cell in old))


def _roles_of(source: str) -> list[str]:
    kernels = {entry.kernel_name for entry in entries()}
    found = (match for pattern in _ROLES for match in re.finditer(pattern, source, re.MULTILINE))
    pairs = (pair for match in found for pair in match.groupdict().items())
    return [f"{role} {name}" for role, name in pairs if role != "answer" or name in kernels]


def _mark_edits(old: list[_Cell], base: list[str], new: list[_Cell]) -> None:
    courses = {*base, *(cell.digest for cell in new)}
    present = {cell.digest for cell in old}
    began_as = {stamps.cell_id(position): digest for position, digest in enumerate(base)}
    keys = {cell.digest: cell.key for cell in new}
    for cell in old:
        cell.is_edited = cell.digest not in courses
        original = began_as.get(str(cell.json.get("id")))
        # The course has not changed the cell that this one was made from, so it has nothing to add.
        is_plain_edit = cell.is_edited and not cell.roles and original not in present
        if is_plain_edit and original in keys and not keys[original].startswith("answer"):
            cell.key = keys[original]


def _mark_indirect_answers(old: list[_Cell], new: list[_Cell]) -> None:
    """A cell that checks a kernel which no cell defines is its answer: it is misspelt, imported or run."""
    undefined = {cell.key for cell in new}.difference(*(cell.roles for cell in old))
    for cell in old:
        if cell.is_edited and cell.json["cell_type"] == "code":
            checked = [f"answer {name}" for name in re.findall(_CHECK, source_of(cell.json))]
            cell.roles += [role for role in checked if role in undefined]
            cell.key = cell.roles[0] if cell.roles else cell.key


def _either(old: _Cell, new: _Cell) -> Document:
    """A cell that stays as it is keeps its output."""
    if old.is_edited or old.digest == new.digest:
        return old.json | {"id": new.json["id"]}
    return new.json | {"metadata": old.json.get("metadata", {})}


def _interleaved(olds: list[_Cell], news: list[_Cell]) -> list[Document]:
    """The course's new cells, with each of the student's after the revision of the cell that it followed."""
    cells: list[Document] = []
    for old in olds:
        likeness = [_likeness(old, new) for new in news]
        if max(likeness, default=0) >= _LEAST_LIKENESS:
            count = likeness.index(max(likeness)) + 1
            cells += [new.json for new in news[:count]]
            news = news[count:]
        if old.is_edited:
            cells.append(old.json | {"id": secrets.token_hex(4)})  # its own may now be another cell's
    return cells + [new.json for new in news]


def _likeness(old: _Cell, new: _Cell) -> float:
    return difflib.SequenceMatcher(None, source_of(old.json).split(), source_of(new.json).split()).ratio()
