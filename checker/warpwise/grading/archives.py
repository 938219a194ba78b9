"""Unpacks zips within limits, each into a new folder of its own inside a temporary one."""

import errno
import itertools
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from warpwise.diagnostics.errors import CourseError
from warpwise.grading.litter import is_environment, is_litter
from warpwise.source.reading import MAX_BYTES

LARGEST_OTHER_FILE = 64 << 20  # An answer may read a file of data, but it has no use for a video.
MOST_DEPTH = 4  # of zips inside a student's zip


class BadArchive(Exception):
    """The message ends a sentence that begins with the archive's name."""


@dataclass
class Allowance:
    """What may be unpacked for a student, or for the class."""

    most_bytes: int = 512 << 20
    most_files: int = 20_000
    _bytes: int = 0
    _files: int = 0

    def spend(self, nbytes: int, files: int) -> None:
        if self._bytes + nbytes > self.most_bytes:
            raise BadArchive(f"unpacks to more than the limit of {self.most_bytes >> 20:,} MB")
        if self._files + files > self.most_files:
            raise BadArchive(f"holds more than the limit of {self.most_files:,} files")
        self._bytes += nbytes
        self._files += files


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


class Unpacker:
    def __init__(self, scratch: Path) -> None:
        self._folders = (scratch / str(number) for number in itertools.count())
        self._in_all = Allowance(16 << 30, 1_000_000)
        self._unpacked: dict[Path, Path] = {}
        self.left_out: dict[Path, str] = {}  # why a file has been left empty

    def new_folder(self) -> Path:
        folder = next(self._folders)
        folder.mkdir()
        return folder

    def unpacked(self, archive: Path, allowance: Allowance | None) -> Path:
        """The folder with its files. With no `allowance`, only the limits for the whole class hold."""
        if archive in self.left_out:
            raise BadArchive(self.left_out[archive])
        if archive not in self._unpacked:
            try:
                opened = zipfile.ZipFile(archive)
            except OSError as error:
                raise BadArchive(f"cannot be read: {error.strerror}") from None
            except (zipfile.BadZipFile, NotImplementedError, ValueError):
                raise BadArchive("is damaged, or is no zip archive") from None
            with opened:
                self._unpacked[archive] = self._unpack(opened, allowance)
        return self._unpacked[archive]

    def _unpack(self, archive: zipfile.ZipFile, allowance: Allowance | None) -> Path:
        members = _wanted(archive)
        # These are the sizes that the archive claims, but `zipfile` never writes more.
        nbytes = sum(member.file_size for member in members if not _excess(member))
        if allowance:
            allowance.spend(nbytes, len(members))
        try:
            self._in_all.spend(nbytes, len(members))
        except BadArchive as problem:
            raise CourseError(
                f"nothing was graded, since the download {problem}: grade it in parts"
            ) from None
        folder = self.new_folder()
        for member in members:
            if problem_with_it := _excess(member) or _extract(archive, member, folder):
                self._leave_empty(folder / member.filename, problem_with_it)
        return folder

    def _leave_empty(self, path: Path, why: str) -> None:
        """So the file still has its place, and only its owner is affected."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
        except OSError as error:
            raise BadArchive(f"holds {path.name[:100]}, which cannot be unpacked: {error.strerror}") from None
        self.left_out[path] = why


def _wanted(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Without litter, and under names that lead nowhere but into the folder."""
    members = {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")  # as some programs on Windows write them
        parts = [part.replace(":", "_") for part in name.split("/") if part not in ("", ".", "..")]
        if parts and not any(map(is_litter, parts)):
            path = PurePosixPath(*parts)
            member.filename = f"{path}/" if name.endswith("/") else str(path)
            members[path] = member
    environments = {
        place.parent for path in members for place in (path, path.parent) if is_environment([place.name])
    }
    environments.discard(PurePosixPath())
    return [member for path, member in members.items() if environments.isdisjoint(path.parents[:-1])]


def _excess(member: zipfile.ZipInfo) -> str | None:
    suffix = PurePosixPath(member.filename).suffix.lower()
    limit = MAX_BYTES.get(suffix, LARGEST_OTHER_FILE)
    if member.file_size > limit and suffix != ".zip":
        return f"has {member.file_size:,} bytes, but the limit for such a file is {limit:,}"
    return None


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> str | None:
    """Returns what is wrong with it, if anything. A link becomes a plain file."""
    try:
        archive.extract(member, folder)
    except NotImplementedError:
        return "is compressed in a way that Python cannot unpack"
    except RuntimeError:
        return "is locked with a password"
    except Exception as error:  # Each method of compression has errors of its own.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise CourseError(f"nothing was graded, since there is no room to unpack in {folder}") from None
        return "is damaged in the archive"
    return None
