"""Finds the files of one submission that may hold answers, through its folders and zips."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from warpwise.grading import ours
from warpwise.grading.archives import LARGEST_OTHER_FILE, MOST_DEPTH, Allowance, BadArchive, Unpacker, is_zip
from warpwise.grading.litter import is_backup, is_environment, is_litter
from warpwise.grading.platforms import Upload
from warpwise.grading.submissions import HandedIn
from warpwise.source.reading import MAX_BYTES

_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_MOST_FOLDERS_DEEP = 40


def is_source(path: Path) -> bool:
    return path.suffix.lower() in MAX_BYTES  # whose keys are the suffixes that can be read


@dataclass
class Gatherer:
    """For one student, all of whose zips share an allowance."""

    unpacker: Unpacker
    allowance: Allowance = field(default_factory=Allowance)
    _others: list[HandedIn] = field(default_factory=list)  # files of other kinds, such as a report

    def files_of(self, uploads: Mapping[Path, Upload]) -> list[HandedIn]:
        """With nothing but files of the wrong kind, one of those, so that its owner is not overlooked."""
        files: list[HandedIn] = []
        for path, place in self._under_their_own_names(uploads).items():
            upload = uploads[path]
            version = (upload.first_name, upload.number) if upload.first_name and upload.number else None
            is_alone = place == path and path.is_file() and is_source(path)
            found = self._within(place, path.name, upload.first_name or path.name, 0)
            files += [replace(file, version=version, is_alone=is_alone) for file in found]
        return files or self._others[:1]

    def has_seen(self, name: str) -> bool:
        return any(file.path.name == name for file in self._others)

    def _under_their_own_names(self, uploads: Mapping[Path, Upload]) -> dict[Path, Path]:
        """Loose files get a folder, in which they can import each other by the names that they had."""
        places = {path: path for path in uploads}
        loose = [path for path, upload in uploads.items() if upload.file and self._can_be_copied(path)]
        folder = self.unpacker.new_folder() if loose else Path()
        for path in sorted(loose, key=lambda path: uploads[path].number or 0, reverse=True):
            upload = uploads[path]
            names = dict.fromkeys(filter(None, [upload.file, upload.first_name]))
            free = [folder / name for name in names if not (folder / name).exists()] or [folder / path.name]
            for copy in free:
                shutil.copyfile(path, copy)
            places[path] = free[0]
        return places

    def _can_be_copied(self, path: Path) -> bool:
        is_plain = path.is_file() and not is_zip(path) and path not in self.unpacker.left_out
        return is_plain and path.stat().st_size <= LARGEST_OTHER_FILE

    def _within(self, path: Path, name: str, own_name: str, depth: int) -> Iterator[HandedIn]:
        """`name` is its place in the download, and `depth` the number of zips around it."""
        if path.is_dir():
            yield from self._in_folder(path, name, depth)
        elif is_backup(own_name) or ours.holds_no_answer(own_name):
            return
        elif is_zip(path):
            yield from self._in_zip(path, name, depth)
        elif is_source(path):
            problem = self.unpacker.left_out.get(path)
            yield HandedIn(path, name, problem and f"{name} {problem}")
        elif is_source(path.with_suffix("")) and path.suffix.lower() in (".txt", ".json"):
            yield HandedIn(path, name, f"{name} is not a .py file or a notebook: drop its last ending")
        elif path.suffix.lower() in _OTHER_ARCHIVES:
            yield HandedIn(path, name, f"{name} is an archive, but only a .zip can be unpacked")
        else:
            self._others.append(
                HandedIn(path, name, f"{name} is not a .py file, an .ipynb notebook or a .zip")
            )

    def _in_zip(self, path: Path, name: str, depth: int) -> Iterator[HandedIn]:
        try:
            if depth > MOST_DEPTH:
                raise BadArchive(f"lies inside more than the limit of {MOST_DEPTH} other zips")
            folder = self.unpacker.unpacked(path, self.allowance)
        except BadArchive as problem:
            yield HandedIn(path, name, f"{name} {problem}")
        else:
            yield from self._in_folder(folder, name, depth + 1)

    def _in_folder(self, folder: Path, name: str, depth: int) -> Iterator[HandedIn]:
        if name.count("/") > _MOST_FOLDERS_DEEP:
            yield HandedIn(
                folder, name, f"{name} lies inside more than the limit of {_MOST_FOLDERS_DEEP} folders"
            )
            return
        try:
            children = sorted(folder.iterdir(), key=lambda child: (child.is_dir(), child.name))
        except OSError as error:
            yield HandedIn(folder, name, f"cannot read {name}: {error.strerror}")
            return
        if "/" in name and is_environment([child.name for child in children]):
            return
        for child in children:
            # A link to a folder may lead anywhere, and even in a circle.
            is_passed_over = child.is_dir() and (child.is_symlink() or ours.is_our_folder(child))
            if not (is_litter(child.name) or is_passed_over):
                yield from self._within(child, f"{name}/{child.name}", child.name, depth)
