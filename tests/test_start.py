"""`start.py`, with pip and the creation of the environment mocked."""

import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

import start
from tests.clones import replace_in
from tests.support import ROOT


@pytest.fixture
def setup(tmp_path, monkeypatch):
    """Records what would be installed and run."""
    record = SimpleNamespace(installs=[], runs=[], pip_status=0, project=tmp_path / "pyproject.toml")
    record.project.write_bytes((ROOT / "pyproject.toml").read_bytes())
    places = {"ROOT": "", "VENV": ".venv", "PYTHON": ".venv/python", "STAMP": ".venv/stamp"}
    for name, place in places.items():
        monkeypatch.setattr(start, name, tmp_path / place)

    def create(folder, **options):
        folder.mkdir(exist_ok=True)
        start.PYTHON.touch()

    def pip(command, **options):
        assert "--only-binary=:all:" in command
        record.installs.append(command[-1])
        return record.pip_status

    monkeypatch.setattr(start.venv, "create", create)
    monkeypatch.setattr(start.subprocess, "call", pip)
    monkeypatch.setattr(start, "toolchain", lambda: "cu13")
    monkeypatch.setattr(start, "run", lambda module, folder: record.runs.append(" ".join(module)))
    return record


def test_it_installs_again_only_when_the_dependencies_change(setup):
    start.main([])
    replace_in(setup.project, "line-length", "# a comment\nline-length")
    start.main([])
    assert setup.installs == [".[test,cu13]"]
    replace_in(setup.project, '"typer', '"rich", "typer')
    start.main([])
    assert len(setup.installs) == 2


def test_the_books_generator_is_installed_once_and_only_for_the_site(setup):
    for arguments in [], ["site", "out"], ["list"], ["site", "out"]:
        start.main(arguments)
    assert setup.installs == [".[test,cu13]", ".[test,cu13,site]"]


def test_a_failed_installation_is_retried(setup):
    setup.pip_status = 1
    with pytest.raises(SystemExit, match="installation failed"):
        start.main([])
    setup.pip_status = 0
    start.main([])
    assert (len(setup.installs), len(setup.runs)) == (2, 1)


def pretend(monkeypatch, version, system="linux", processor="x86_64"):
    posing = SimpleNamespace(**vars(sys) | {"version_info": (*version, 0), "platform": system})
    monkeypatch.setattr(start, "sys", posing)
    monkeypatch.setattr(start, "platform", SimpleNamespace(machine=lambda: processor))


@pytest.mark.parametrize(
    ("machine", "says"),
    [
        (((3, 15),), "not built for Python 3.15. Run this with a Python from 3.11 to 3.14"),
        (((3, 15), "darwin", "arm64"), "from 3.11 to 3.14"),
        (((3, 14), "darwin"), "Python 3.14 on an Intel Mac. Run this with a Python from 3.11 to 3.13"),
    ],
)
def test_a_python_without_wheels_is_refused_before_anything_is_made(setup, monkeypatch, machine, says):
    pretend(monkeypatch, *machine)
    with pytest.raises(SystemExit, match=says):
        start.main([])
    assert not setup.installs and not start.VENV.exists()


@pytest.mark.parametrize("machine", [((3, 14),), ((3, 14), "darwin", "arm64"), ((3, 13), "darwin")])
def test_the_newest_python_with_wheels_is_accepted(setup, monkeypatch, machine):
    pretend(monkeypatch, *machine)
    start.main([])
    assert setup.installs


def test_an_environment_is_judged_by_the_python_that_made_it(setup, monkeypatch):
    start.venv.create(start.VENV)
    (start.VENV / "pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.15.0\n")
    with pytest.raises(SystemExit, match=r"Python 3\.15\. Delete \.venv"):
        start.main([])
    (start.VENV / "pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.13.1\n")
    pretend(monkeypatch, (3, 15))
    start.main([])
    assert setup.installs


def test_pip_accepts_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    accepted = [(3, minor) for minor in range(30) if f"3.{minor}" in SpecifierSet(project["requires-python"])]
    assert (accepted[0], accepted[-1]) == (start.OLDEST_PYTHON, start.NEWEST_PYTHON)


@pytest.mark.parametrize(("processor", "allowed"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_keeps_to_the_last_numba_with_wheels(processor, allowed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": processor}
    on_numba = [each for each in map(Requirement, project["dependencies"]) if each.name == "numba"]
    bounds = [each.specifier for each in on_numba if not each.marker or each.marker.evaluate(mac)]
    assert all("0.62.1" in each for each in bounds) and all("0.63.1" in each for each in bounds) == allowed


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("", "warpwise lab"),
        ("--no-browser", "warpwise lab --no-browser"),
        ("--help", "warpwise --help"),
        ("check 12 --json", "warpwise check 12 --json"),
        ("test -k lab", "pytest -n auto --maxprocesses 4 -k lab"),
    ],
)
def test_arguments_choose_what_runs(setup, arguments, command):
    start.main(arguments.split())
    assert setup.runs == [command]


@pytest.mark.parametrize(
    ("answer", "extra"),
    [
        ("580.65.06, 9.0\n", "cu13"),
        ("570.86.15, 9.0\n", "cu12"),
        ("580.65.06, 7.0\n", "cu12"),
        ("No devices were found\n", "cu13"),
    ],
)
def test_the_toolchain_suits_the_driver_and_the_card(monkeypatch, answer, extra):
    monkeypatch.setattr(subprocess, "run", lambda *command, **options: SimpleNamespace(stdout=answer))
    assert start.toolchain() == extra


def test_the_conda_environment_asks_for_the_versions_that_the_project_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    from_conda = {each.replace("-base", "") for each in wanted if isinstance(each, str)}
    assert {each for each in project["dependencies"] if not Requirement(each).marker} <= from_conda
