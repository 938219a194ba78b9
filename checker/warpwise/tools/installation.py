"""What is installed here, what is wrong with it, and the command that mends each fault."""

import importlib.metadata
import os
import platform
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from warpwise.course.catalog import entries, shipped_root
from warpwise.gpu import machine
from warpwise.gpu.diagnosis import first_line
from warpwise.workspace import answers

FIRST_DRIVER = {12: 525, 13: 580}  # the first release of the driver that runs each major version of CUDA
OLDEST_CARD = {12: (5, 0), 13: (7, 5)}
_TOOLKIT_PARTS = ("nvidia-cuda-nvrtc", "nvidia-cuda-runtime", "nvidia-cuda-cccl", "nvidia-nvjitlink")
_TOOLKIT_PACKAGES = {
    12: (*(f"{name}-cu12" for name in _TOOLKIT_PARTS), "nvidia-cuda-nvcc-cu12", "cuda-toolkit"),
    13: (*_TOOLKIT_PARTS, "nvidia-nvvm", "cuda-toolkit"),
}

Version = tuple[int, int]


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    state: Literal["sound", "absent", "faulty"]  # absent is no fault: the course needs no card or compiler
    text: str
    remedies: tuple[str, ...] = ()


def installed(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _project() -> dict[str, Any]:
    return tomllib.loads((shipped_root() / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def requirements(extra: str = "") -> list[Requirement]:
    """What the project needs on this platform, or else what one of its extras adds."""
    project = _project()
    listed = map(Requirement, project["optional-dependencies"][extra] if extra else project["dependencies"])
    return [each for each in listed if not each.marker or each.marker.evaluate()]


def toolkit_version() -> Version | None:
    """That of the linker or the C++ compiler, whichever is newer."""
    try:
        return max(machine.releases())
    except Exception:  # each missing library has an exception of its own
        return None


def driver_version() -> Version | None:
    """The newest CUDA that the driver runs."""
    try:
        from cuda.bindings import driver

        number = driver.cuDriverGetVersion()[1]  # such as 12040 for 12.4
        return (number // 1000, number % 1000 // 10) if number else None
    except Exception:
        return None


def smi() -> str | None:
    """What `nvidia-smi` says of the first card, which may be an error. None if it is not installed."""
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        result = subprocess.run(query, capture_output=True, text=True, errors="replace", timeout=20)
    except subprocess.TimeoutExpired:
        return "it does not answer"
    except OSError:
        return None
    return (result.stdout + result.stderr).strip().partition("\n")[0]


def examine() -> Iterator[Diagnosis]:
    yield _python()
    yield _packages()
    if sys.platform == "darwin":
        yield Diagnosis("Toolchain", "absent", "macOS has no CUDA, so kernels are simulated but not compiled")
    else:
        toolkit, driver, card = toolkit_version(), driver_version(), machine.card()
        yield _toolchain(toolkit, driver, card)
        yield _driver(toolkit, driver)
        yield _card(toolkit, driver, card)
    yield _trial()


def _python() -> Diagnosis:
    version, supported = platform.python_version(), SpecifierSet(_project()["requires-python"])
    text = f"{version} at {sys.executable}"
    if supported.contains(".".join(platform.python_version_tuple()[:2])):
        return Diagnosis("Python", "sound", text)
    remedies = ("conda env create -f environment.yml",)
    return Diagnosis("Python", "faulty", f"{text}, but the course needs {supported}", remedies)


def _packages() -> Diagnosis:
    found = {each: installed(each.name) for each in requirements()}
    faults = {}
    for each, version in found.items():
        if not version:
            faults[each] = f"{each.name} is missing"
        elif not each.specifier.contains(version, prereleases=True):
            faults[each] = f"{each.name} is {version}, not {each.specifier}"
    if faults:
        return Diagnosis("Packages", "faulty", "; ".join(faults.values()), _install(list(faults)))
    named = [f"{each.name} {found[each]}" for each in found if each.name.startswith(("num", "jupyterlab"))]
    return Diagnosis("Packages", "sound", f"{', '.join(named)}, and {len(found) - len(named)} more")


def _toolchain(toolkit: Version | None, driver: Version | None, card: machine.Card | None) -> Diagnosis:
    problem = machine.compiler_problem()
    if not problem:
        return Diagnosis("Toolchain", "sound", f"CUDA {_dotted(toolkit)}" if toolkit else "installed")
    if "NUMBA_ENABLE_CUDASIM" in problem:
        return Diagnosis("Toolchain", "faulty", problem, (_unset("NUMBA_ENABLE_CUDASIM"),))
    needs_older = (driver and driver[0] < 13) or (card and card.capability < OLDEST_CARD[13])
    text = f"{problem}, so kernels are simulated but not compiled"
    remedies = _change_toolkit(12 if needs_older else 13)
    return Diagnosis("Toolchain", "faulty" if card or driver else "absent", text, remedies)


def _driver(toolkit: Version | None, driver: Version | None) -> Diagnosis:
    if not driver:
        return Diagnosis("Driver", "absent", "none found. Only an NVIDIA card needs one")
    text = f"runs CUDA up to {_dotted(driver)}"
    if driver[0] < min(FIRST_DRIVER):
        advice = f"# install NVIDIA's driver, release {FIRST_DRIVER[13]} or newer"
        return Diagnosis("Driver", "faulty", f"{text}, but numba-cuda needs 12 or newer", (advice,))
    if toolkit and toolkit[0] > driver[0]:
        text += f", but the toolkit is {_dotted(toolkit)}. Update the driver, or use an older toolkit"
        return Diagnosis("Driver", "faulty", text, _change_toolkit(driver[0]))
    if toolkit and toolkit > driver:
        # Within a major version, machine code runs on an older driver, but PTX does not.
        text += f", and the toolkit is {_dotted(toolkit)}. "
        text += "That is enough, unless a launch says that its PTX is too new. Then"
        # The remedy is the toolkit that the driver was made for, which does not pin its linker.
        compiler, linker = ("nvcc", "nvjitlink-cu12") if driver[0] == 12 else ("nvvm", "nvjitlink")
        parts = f"cuda-toolkit[cccl,cudart,nvrtc,{compiler}]", f"nvidia-{linker}"
        matching = [Requirement(f"{part}=={_dotted(driver)}.*") for part in parts]
        return Diagnosis("Driver", "sound", text, _install(matching))
    return Diagnosis("Driver", "sound", text)


def _card(toolkit: Version | None, driver: Version | None, card: machine.Card | None) -> Diagnosis:
    if card:
        text = f"{card.name}, compute capability {_dotted(card.capability)}"
        if card.capability < OLDEST_CARD[12]:
            text += ", is too old for numba-cuda"
            return Diagnosis("Card", "faulty", text, ("warpwise check --cpu",))
        if toolkit and toolkit[0] >= 13 and card.capability < OLDEST_CARD[13]:
            return Diagnosis("Card", "faulty", f"{text}, is too old for CUDA 13", _change_toolkit(12))
        return Diagnosis("Card", "sound", text)
    said = smi()
    if not said:
        return Diagnosis("Card", "absent", "none found. Every puzzle can be solved without one")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None and driver:
        text = f"none is visible, with CUDA_VISIBLE_DEVICES={visible!r}"
        return Diagnosis("Card", "faulty", text, (_unset("CUDA_VISIBLE_DEVICES"),))
    advice = "mend what is marked above; restart after a change of driver; start a container with --gpus all"
    return Diagnosis("Card", "faulty", f"none can be used, and nvidia-smi says: {said}", (f"# {advice}",))


def _trial() -> Diagnosis:
    """The proof: a solution goes through every stage that there is."""
    entry = entries(shipped_root())[0]
    try:
        verdict = answers.reference(entry).check()
    except Exception as error:
        fault = first_line(error)
    else:
        ran = [name for name, stage in verdict.stages.items() if stage.ran]
        expected = {"compile": not machine.compiler_problem()}
        expected["gpu"] = expected["compile"] and bool(machine.card())
        skipped = [verdict.stages[name].detail for name, due in expected.items() if due and name not in ran]
        if verdict.passed and not skipped:
            return Diagnosis("Trial", "sound", f"the solution of {entry.title} passes: {', '.join(ran)}")
        fault = verdict.findings[0].message if verdict.findings else skipped[0]
    again = _install([each for each in requirements() if each.name.startswith("num")], "--force-reinstall")
    text = f"the solution of {entry.title} does not get through: {fault}. If nothing above is the cause"
    return Diagnosis("Trial", "faulty", text, again)


def _change_toolkit(major: int) -> tuple[str, ...]:
    """The other major version has to go, or its libraries may still be the ones that are loaded."""
    others = [name for other, names in _TOOLKIT_PACKAGES.items() if other != major for name in names]
    stale = [name for name in others if installed(name)]
    removal = (_pip("uninstall", "-y", *stale),) if stale else ()
    return (*removal, *_install(requirements(f"cu{major}")))


def _install(wanted: list[Requirement], *options: str) -> tuple[str]:
    without_markers = [str(each).partition(";")[0] for each in wanted]
    return (_pip("install", *options, *(f'"{each}"' for each in without_markers)),)


def _pip(*arguments: str) -> str:
    python = subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
    return " ".join([python, "-m", "pip", *arguments])


def _unset(variable: str) -> str:
    return f"Remove-Item Env:{variable}" if os.name == "nt" else f"unset {variable}"


def _dotted(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
