"""`start.py`, with pip and the creation of the environment mocked."""

import subprocess
import tomllib
from types import SimpleNamespace

import pytest
import yaml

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


def test_a_failed_installation_is_retried(setup):
    setup.pip_status = 1
    with pytest.raises(SystemExit, match="installation failed"):
        start.main([])
    setup.pip_status = 0
    start.main([])
    assert (len(setup.installs), len(setup.runs)) == (2, 1)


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
    assert {each for each in project["dependencies"] if not each.startswith("numba-cuda")} <= from_conda
