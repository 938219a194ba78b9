"""What a download holds besides anyone's work."""

import re
from collections.abc import Collection

# A student's name may begin with a full stop, and Moodle's folder for them is no hidden file.
_OF_THE_SYSTEM = re.compile(
    r"\._.*|\.(?!.*_assignsubmission_).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
)
_BACKUP = re.compile(r".*\.backup\d+\.\w+")
_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


def is_litter(name: str) -> bool:
    return bool(_OF_THE_SYSTEM.fullmatch(name))


def is_backup(name: str) -> bool:
    return bool(_BACKUP.fullmatch(name))


def is_environment(names: Collection[str]) -> bool:
    """Whether a folder that holds these is an installation of Python."""
    return not _OF_AN_ENVIRONMENT.isdisjoint(names)
