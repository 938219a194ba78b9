"""Sets Warpwise up in `.venv` and starts it.

python start.py          open the course in JupyterLab
python start.py test     run the tests
python start.py update   get the newest course with git, and keep all your work
python start.py ARGS…    run `warpwise ARGS…`, as in `python start.py check 12`
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "warpwise-installed"
ANSWERS = ("book/*.ipynb", "solutions/*.ipynb", "puzzles/*/kernel.py")
SET_ASIDE = ROOT / ".warpwise" / "updating"
OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)  # numba-cuda and NumPy 2.4 have no wheels for a later one
NEWEST_ON_INTEL_MAC = (3, 13)  # nor has the last numba that was built for it


def toolchain() -> str:
    """The extra with the CUDA compiler: CUDA 13's, unless the driver or the card is too old for it."""
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return "cu13"
    found = re.match(r"(\d+)[\d.]*, *(\d+\.\d+)", answer)
    return "cu12" if found and (int(found[1]) < 580 or float(found[2]) < 7.5) else "cu13"


def require_wheels() -> None:
    """Stops if the dependencies were not built for the Python that they would be installed into."""
    version = sys.version_info[:2]
    is_kept = PYTHON.exists()  # an environment goes on with the Python that made it
    if is_kept:
        with contextlib.suppress(OSError):
            settings = (VENV / "pyvenv.cfg").read_text(encoding="utf-8")
            found = re.search(r"^version\w* *= *(\d+)\.(\d+)", settings, re.MULTILINE)
            if found:
                version = int(found[1]), int(found[2])
    is_intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    newest = NEWEST_ON_INTEL_MAC if is_intel_mac else NEWEST_PYTHON
    if version > newest:
        where = " on an Intel Mac" if is_intel_mac else ""
        remedy = "Delete .venv, and run" if is_kept else "Run"
        sys.exit(
            f"Some packages that Warpwise needs are not built for Python {dotted(version)}{where}. "
            f"{remedy} this with a Python from {dotted(OLDEST_PYTHON)} to {dotted(newest)}."
        )


def dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"


def install(with_site: bool = False) -> None:
    """Only those who build the web book need its generator."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = f"test,{toolchain()}"
    needs = [project[key] for key in ("dependencies", "optional-dependencies", "scripts")]
    wanted = hashlib.sha256(json.dumps([needs, extras, str(ROOT)]).encode()).hexdigest()
    enough = [f"{wanted} site"] if with_site else [wanted, f"{wanted} site"]
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() in enough:
        return
    if with_site:
        extras += ",site"
    require_wheels()
    print("Installing Warpwise into .venv. This takes a few minutes, and happens once.", file=sys.stderr)
    if not PYTHON.exists() or not STAMP.exists():
        try:
            # If its Python has been removed, nothing in an old environment works.
            venv.create(VENV, clear=not PYTHON.exists(), with_pip=True, symlinks=os.name != "nt")
        except (OSError, subprocess.CalledProcessError, SystemExit) as error:
            sys.exit(f"Cannot create {VENV} ({error}). On Debian or Ubuntu, install python3-venv first.")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # With this, pip takes the newest release that has a wheel for this machine, and never compiles one.
    pip.append("--only-binary=:all:")
    if subprocess.call([*pip, "-e", f".[{extras}]"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed, for the reason above. Run this again to retry.")
    STAMP.write_text(enough[0])


def git(*arguments: str) -> str:
    done = subprocess.run(
        ["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        raise OSError((done.stderr + done.stdout).strip())
    return done.stdout


def changed(*between: str) -> set[str]:
    return set(git("diff", "--name-only", "--no-renames", "-z", *between, "--").split("\0")) - {""}


def pull() -> None:
    """As `git pull`, but the files that hold answers stay as they are, for `warpwise init` to merge.

    It is here, and not in the package, so that a clone of any age needs only this one file to update itself.
    """
    if SET_ASIDE.exists():
        sys.exit(f"An update was cut short. Move your files back from {SET_ASIDE}, and delete that folder.")
    git("fetch")
    in_the_way = changed("HEAD") & changed("HEAD...@{upstream}")
    answers = {name for name in in_the_way if any(map(Path(name).match, ANSWERS))}
    new_already = in_the_way - changed("@{upstream}")
    names = sorted(answers | new_already)
    held = [name for name in names if (ROOT / name).exists()]
    SET_ASIDE.mkdir(parents=True)
    attributes = SET_ASIDE / "attributes"
    attributes.write_text("".join(f"{pattern} merge=keep\n" for pattern in ANSWERS))
    for name in held:
        (SET_ASIDE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, SET_ASIDE / name)
    try:
        if names:
            git("checkout", "HEAD", "--", *names)
        # For answers that are committed: `true` is a merge driver that leaves our side as it is.
        settings = ["-c", f"core.attributesFile={attributes}", "-c", "merge.keep.driver=true"]
        git(*settings, "merge", "--ff", "--no-edit", "--no-autostash", "@{upstream}")
    except OSError:
        with contextlib.suppress(OSError):  # there is nothing to undo if git refused to begin
            git("merge", "--abort")
        raise
    finally:
        for name in held:
            (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(SET_ASIDE / name, ROOT / name)
        shutil.rmtree(SET_ASIDE)


def update() -> int:
    try:
        # `pull` undoes a merge that fails, which must never be one of the student's own.
        is_merging = (ROOT / git("rev-parse", "--git-path", "MERGE_HEAD").strip()).exists()
        if is_merging or git("ls-files", "--unmerged"):
            sys.exit("Git is in the middle of a merge here. Finish that first, or undo it.")
        pull()
    except OSError as error:
        sys.exit(f"Nothing was updated, and your files are as they were. Git says:\n{error}")
    # In a new process, since this file may be a new one now. With conda or pip, there is no `.venv`.
    package = importlib.util.find_spec("warpwise")
    is_installed = package and ROOT in Path(package.origin or "").parents and not STAMP.exists()
    starter = ["-m", "warpwise"] if is_installed else [str(ROOT / "start.py")]
    return subprocess.call([sys.executable, *starter, "init", "."], cwd=ROOT)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Warpwise needs Python 3.11 or newer, but this is {sys.version.split()[0]}.")
    if arguments == ["update"]:
        return update()
    install(with_site=arguments[:1] == ["site"])
    if arguments[:1] == ["test"]:
        return run(["pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]], ROOT)
    if not arguments or (arguments[0].startswith("-") and arguments != ["--help"]):
        arguments = ["lab", *arguments]
    return run(["warpwise", *arguments], Path.cwd())


def run(module: list[str], folder: Path) -> int:
    command = [str(PYTHON), "-m", *module]
    if os.name != "nt":
        os.chdir(folder)
        os.execv(PYTHON, command)
    process = subprocess.Popen(command, cwd=folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the child's to answer
    return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
