"""Makes what a page loads: Pyodide, the packages for it, the worker, and the page's own script."""

import glob
import gzip
import hashlib
import json
import re
import shutil
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpwise.course import withheld
from warpwise.course.catalog import course_root, entries, puzzle_of, shipped_root
from warpwise.course.settings import settings_of
from warpwise.site import programs
from warpwise.site.tasks import PuzzleTask, all_tasks
from warpwise.site.worker.outputs import Output
from warpwise.viz.views.runs.picture import STEPS, VIEWS

WEB = Path(__file__).with_name("web")
_PYTHON = "3.14"  # Pyodide's
_PLATFORMS = ("pyemscripten_2026_0_wasm32", "manylinux_2_28_x86_64")
_INTERPRETER = (
    "interpreter.bin"  # It is gzipped. Named `.gz`, it would be unpacked by some hosts and not others.
)
_LICENCE = re.compile(r"(?i)(^|/)(licen[cs]e|copying)[^/]*$")
_NOT_NEEDED = re.compile(
    r"\.dist-info/|/tests/|^numpy/(f2py|_core/include)/|linux-gnu\.so$|libllvmlite|\.libs/|\.(pyi|pxd|a|c|h|cpp)$"
)
_OF_THE_LESSONS = ("book/text/**/*.py", "book/text/*.md", "book/text/*.json")
_RECORDS = ("benchmarks/records/*.json",)
_NOT_TO_COPY = re.compile(r"^_course/|\.backup\d|/node_modules/")
_OF_THE_PACKAGE = ("**/*.py", "host/*.json", "viz/**/*.json")


@dataclass(frozen=True)
class Runtime:
    work: Path  # an empty folder, for all that is made along the way

    @property
    def files(self) -> Path:
        """What the worker loads."""
        return self.work / "runtime"

    @property
    def _web(self) -> Path:
        return self.work / "web"

    def fetch(self) -> None:
        """By npm and pip, from wherever they are set to look. Both refuse a file whose checksum differs."""
        doing = "fetching the packages, which needs the network,"
        shutil.copytree(WEB, self._web, ignore=shutil.ignore_patterns("node_modules"))
        programs.run(doing, "npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", folder=self._web)
        options = ["--no-deps", "--only-binary=:all:", "--require-hashes", f"--python-version={_PYTHON}"]
        options += [f"--platform={platform}" for platform in _PLATFORMS]
        options += ["--requirement", str(WEB / "requirements.txt"), "--dest", str(self.work / "wheels")]
        programs.run(doing, sys.executable, "-m", "pip", "download", *options)

    def pack(self) -> None:
        staged, package = self.work / "staged", WEB.parents[1]
        for wheel in self._wheels():
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(
                    staged, [name for name in archive.namelist() if not _NOT_NEEDED.search(name)]
                )
        _copy(package, _OF_THE_PACKAGE, staged / "warpwise")
        copy_course(course_root(), staged / "warpwise" / "_course")
        pyodide = self._web / "node_modules" / "pyodide"
        _copy(pyodide, ("pyodide-lock.json",), self.files)
        (self.files / _INTERPRETER).write_bytes(
            gzip.compress((pyodide / "pyodide.asm.wasm").read_bytes(), mtime=0)
        )
        self._bundle("offline.ts", self._web / "offline.js", platform="node", external=["pyodide"])
        programs.run(
            "compiling for the browser", "node", self._web / "offline.js", "pack", staged, self.files
        )
        self._bundle("worker.ts", self.files / "worker.js", external=["node:*", "ws"])

    def outputs(self, requests: list[dict[str, Any]]) -> list[list[Output]]:
        """From the very Python that the page will have, so that pressing Run gives the same again."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        asked, given = folder / "requests.json", folder / "outputs.json"
        asked.write_text(json.dumps(requests), encoding="utf-8")
        programs.run("running a lesson", "node", self._web / "offline.js", "run", self.files, asked, given)
        return json.loads(given.read_bytes())

    def publish(self, static: Path) -> None:
        """The runtime's folder is named by its contents, so that no cache mixes two builds."""
        contents = {path.name: path.read_bytes() for path in sorted(self.files.iterdir())}
        name = f"runtime-{hashlib.sha256(b''.join(contents.values())).hexdigest()[:12]}"
        shutil.copytree(self.files, static / name)
        course = {
            "tasks": [
                {
                    "name": task.name,
                    "title": task.title,
                    "path": task.path,
                    "kernel": task.kernel_name,
                    "isPuzzle": isinstance(task, PuzzleTask),
                    "isHost": puzzle_of(task.subject).host_function,
                }
                for task in all_tasks()
            ],
            "views": [*VIEWS, STEPS],
            "worker": f"{name}/worker.js",
            "downloadBytes": sum(len(content) for file, content in contents.items() if file != "worker.js"),
        }
        self._bundle("page.ts", static / "page.js", define={"COURSE": json.dumps(course)})
        shutil.copy(WEB / "page.css", static)
        (static / "licences.txt").write_bytes(self._licences())

    def _wheels(self) -> list[Path]:
        return sorted((self.work / "wheels").iterdir())

    def _bundle(self, entry: str, target: Path, **options: Any) -> None:
        options |= {"entryPoints": [entry], "outfile": str(target), "bundle": True, "format": "esm"}
        options |= {"minify": True, "target": "es2022"}
        script = "require('esbuild').buildSync(JSON.parse(fs.readFileSync('esbuild.json')))"
        (self._web / "esbuild.json").write_text(json.dumps(options), encoding="utf-8")
        programs.run(f"bundling {entry}", "node", "--eval", script, folder=self._web)

    def _licences(self) -> bytes:
        """Those of all that the site passes on."""
        texts: dict[str, bytes] = {}
        for wheel in self._wheels():
            with zipfile.ZipFile(wheel) as archive:
                texts |= {name: archive.read(name) for name in archive.namelist() if _LICENCE.search(name)}
        lock = json.loads((WEB / "package-lock.json").read_bytes())
        for folder, package in lock["packages"].items():
            if folder and (self._web / folder).is_dir():
                files = [path for path in (self._web / folder).iterdir() if _LICENCE.search(path.name)]
                name = (
                    f"{folder.removeprefix('node_modules/')} {package['version']} ({package.get('license')})"
                )
                texts[name] = b"\n".join(map(Path.read_bytes, files))
        return b"\n\n".join(f"==== {name}\n\n".encode() + text for name, text in texts.items())


def copy_course(root: Path, target: Path) -> None:
    """In the browser it takes the place of Warpwise's own, so it gets the puzzles that it borrows.

    A `kernel.py` may hold someone's answer, and a hidden case would not stay hidden. Neither is published,
    unless a handout has kept the cases.
    """
    _copy(root, _OF_THE_LESSONS, target)
    for course in shipped_root(), root:  # A diagram draws Warpwise's records.
        _copy(course, _RECORDS, target)
    for entry in entries(root):
        names = [path.name for path in entry.harness_files] + [withheld.FILE]
        if settings_of(root).handout:
            names.append(entry.hidden_path.name)
        _copy(entry.folder, tuple(map(glob.escape, names)), target / "puzzles" / entry.slug)
        _copy(entry.solution_path.parent, (entry.solution_path.name,), target / "solutions")


def _copy(source: Path, patterns: tuple[str, ...], target: Path) -> None:
    for name in (path.relative_to(source) for pattern in patterns for path in source.glob(pattern)):
        if not _NOT_TO_COPY.search(name.as_posix()):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target / name)
