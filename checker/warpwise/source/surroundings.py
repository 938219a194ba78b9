"""What a file finds around it while it runs, and may change: its folder, imports and environment."""

import contextlib
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, NamespaceLoader, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from warpwise.source.statements import remember

_STANDARD_LIBRARY = os.path.dirname(contextlib.__file__)  # `sysconfig` is wrong where that is a zip file
INSTALLED = (_STANDARD_LIBRARY, *map(sysconfig.get_path, ("purelib", "platlib")))
_LIBRARIES = (str(Path(__file__).parents[1]), *INSTALLED)


@dataclass(eq=False)
class Surroundings:
    """They hold only while they are entered, so that nothing of one answer is left over for the next."""

    import_path: list[str] = field(default_factory=list)  # ahead of the checker's own
    working_folder: Path | None = None
    # No window may open, since it would wait for someone to close it.
    variables: dict[str, str] = field(default_factory=lambda: {"MPLBACKEND": "agg"})
    written: dict[Path, str] = field(default_factory=dict)  # the modules that `%%writefile` would write
    modules: dict[str, ModuleType] = field(default_factory=dict)  # the student's own, once imported

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        path, environment, known = sys.path, dict(os.environ), set(sys.modules)
        writes_no_bytecode, finder = sys.dont_write_bytecode, _WrittenModules(self.written)
        with contextlib.chdir(self.working_folder or Path()):
            sys.path = [*self.import_path, *path]
            sys.meta_path.insert(0, finder)
            sys.modules.update({name: self.modules[name] for name in self.modules.keys() - known})
            sys.dont_write_bytecode = True  # a cached module can miss an edit that is made within a second
            os.environ.update(self.variables)
            try:
                yield
            finally:
                added = [each for each in sys.path if each in self.import_path or each not in path]
                self.import_path = [each and os.path.abspath(each) for each in added]
                for each in added:  # Python remembers which files a folder has, and where a relative one is
                    sys.path_importer_cache.pop(each, None)
                for name in [name for name in sys.modules.keys() - known if self._is_own(name)]:
                    self.modules[name] = sys.modules.pop(name)
                self.working_folder = Path.cwd()
                self.variables = dict(os.environ.items() - environment.items())
                for name in self.variables.keys() - environment.keys():
                    del os.environ[name]
                os.environ.update(environment.items() - os.environ.items())
                sys.meta_path.remove(finder)
                sys.path, sys.dont_write_bytecode = path, writes_no_bytecode

    def _is_own(self, name: str) -> bool:
        attributes = getattr(sys.modules[name], "__dict__", {})  # a lazy module stays unloaded
        if name in self.modules or isinstance(attributes.get("__loader__"), _WrittenLoader):
            return True
        places = [attributes["__file__"]] if attributes.get("__file__") else []
        if isinstance(attributes.get("__loader__"), NamespaceLoader):
            places = list(attributes["__path__"])
        folders = [os.path.abspath(each) for each in self.import_path]
        places = [Path(place).absolute() for place in places if is_students(place)]
        return any(place.is_relative_to(folder) for place in places for folder in folders)


def is_students(file: str) -> bool:
    """Whether it is no part of Python, of a library or of the checker."""
    is_installed = "site-packages" in Path(file).parts or any(map(Path(file).is_relative_to, _LIBRARIES))
    return bool(file) and not is_installed and not file.startswith("<")


@dataclass(eq=False)
class _WrittenModules:
    """Lets a notebook import what it writes with `%%writefile`, though checking writes no file."""

    written: dict[Path, str]

    def find_spec(self, name: str, folders: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if not self.written:
            return None
        for folder in folders or ["", *sys.path]:
            place = Path(folder, name.rpartition(".")[2]).absolute()
            for file in (place / "__init__.py", place.with_suffix(".py")):
                if file in self.written:
                    inside = [str(place)] if file.name == "__init__.py" else None
                    loader = _WrittenLoader(name, str(file), self.written[file])
                    return spec_from_file_location(
                        name, file, loader=loader, submodule_search_locations=inside
                    )
            if not place.is_dir() and any(place in file.parents for file in self.written):
                loader = _WrittenLoader(name, str(place / "__init__.py"), "")  # as after `!mkdir`
                return spec_from_file_location(name, loader.path, loader=loader)
        return None


class _WrittenLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, text: str) -> None:
        super().__init__(name, path)
        self._text = text

    def get_code(self, name: str) -> CodeType:
        remember(self._text, self.path)
        return compile(self._text, self.path, "exec", dont_inherit=True)
