"""`doctor`, on machines that are mocked."""

import pytest

from tests.support import needs_compiler
from warpwise.gpu import machine
from warpwise.tools import installation
from warpwise.tools.installation import Diagnosis

pytestmark = pytest.mark.skipif("sys.platform == 'darwin'", reason="macOS has no CUDA to examine")
H100, V100 = machine.Card("H100", (9, 0)), machine.Card("V100", (7, 0))


@pytest.fixture
def doctor(warpwise, monkeypatch):
    """A sound machine with a card, but for what the keywords change."""

    def run(toolkit=(13, 0), driver=(13, 0), card=H100, problem=None, smi=None, **packages):
        versions = {each.name: next(iter(each.specifier)).version for each in installation.requirements()}
        versions |= {"numpy": "2.2.0", "llvmlite": "0.50.0", "nvidia-nvvm": "13.0.88"} | packages
        for name, value in {"toolkit_version": toolkit, "driver_version": driver, "smi": smi}.items():
            monkeypatch.setattr(installation, name, lambda value=value: value)
        monkeypatch.setattr(installation, "installed", versions.get)
        monkeypatch.setattr(installation, "_trial", lambda: Diagnosis("Trial", "sound", "passes"))
        monkeypatch.setattr(machine, "card", lambda: card)
        monkeypatch.setattr(machine, "compiler_problem", lambda: problem)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        result = warpwise("doctor")
        faulty = [line.split()[1] for line in result.out.splitlines() if line.startswith("✗")]
        assert result.code == bool(faulty)
        return faulty, " ".join(result.out.split())

    return run


@pytest.mark.parametrize(
    "machine",
    [
        {},
        {"driver": (13, 2)},
        {"toolkit": (12, 9), "card": V100},
        {"driver": None, "card": None},
        {"ipywidgets": "7.7.1"},
    ],
)
def test_a_sound_machine_needs_no_remedy_with_or_without_a_card(doctor, machine):
    faulty, text = doctor(**machine)
    assert faulty == [] and "pip" not in text


@pytest.mark.parametrize(
    ("machine", "faulty", "says"),
    [
        (
            {"driver": (12, 4)},
            ["Driver"],
            ["12.4, but the toolkit is 13.0", "uninstall -y nvidia-nvvm", "[cu12]"],
        ),
        ({"toolkit": (12, 9), "driver": (12, 4)}, [], ["nvrtc]==12.4.*", '"nvidia-nvjitlink-cu12==12.4.*"']),
        ({"driver": (11, 8)}, ["Driver"], ["release 580"]),
        ({"card": V100}, ["Card"], ["too old for CUDA 13", "[cu12]"]),
        ({"toolkit": None, "problem": "no CUDA toolchain"}, ["Toolchain"], ["[cu13]", "nvjitlink==13.0"]),
        ({"toolkit": None, "problem": "no CUDA toolchain", "driver": (12, 8)}, ["Toolchain"], ["[cu12]"]),
        ({"toolkit": None, "problem": "no CUDA toolchain", "driver": None, "card": None}, [], ["[cu13]"]),
        ({"problem": "NUMBA_ENABLE_CUDASIM is set"}, ["Toolchain"], ["NUMBA_ENABLE_CUDASIM is set:"]),
        ({"card": None, "smi": "Driver/library version mismatch"}, ["Card"], ["version mismatch", "restart"]),
        ({"llvmlite": "0.51.0"}, ["Packages"], ["llvmlite is 0.51.0", '"llvmlite<0.51,>=0.44"']),
        ({"ipywidgets": "7.6.5"}, ["Packages"], ['"ipywidgets>=7.7"']),
        (
            {"numpy": "2.5.1", "watchfiles": None},
            ["Packages"],
            ["numpy is 2.5.1", 'install "numpy<2.5,>=2.0" "watchf'],
        ),
    ],
)
def test_each_fault_is_named_with_its_remedy(doctor, machine, faulty, says):
    found, text = doctor(**machine)
    assert found == faulty
    assert [each for each in says if each not in text] == []


@pytest.mark.parametrize(("version", "faulty"), [("3.10.4", True), ("3.14.2", False), ("3.15.0rc1", True)])
def test_a_python_without_wheels_is_a_fault(doctor, monkeypatch, version, faulty):
    monkeypatch.setattr("platform.python_version", lambda: version)
    monkeypatch.setattr("platform.python_version_tuple", lambda: tuple(version.split(".")))
    assert doctor()[0] == (["Python"] if faulty else [])


@needs_compiler
def test_the_trial_finds_a_toolchain_that_is_there_but_broken(warpwise, monkeypatch):
    assert installation.toolkit_version() >= (12, 0)
    assert "passes: simulate, compile" in warpwise("doctor").out

    def broken(run):
        raise machine.NoGpu("the linker is broken")

    monkeypatch.setattr("warpwise.judge.checking.compile_run", broken)
    result = warpwise("doctor")
    assert result.code == 1 and "the linker is broken" in " ".join(result.out.split())
