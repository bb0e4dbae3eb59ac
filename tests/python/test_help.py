"""Docstrings, signatures and type stubs."""

import inspect
import re
from pathlib import Path

import mypy.api
import pytest
import village
import wolfsheepgrass
from support import command_line

ROOT = Path(__file__).parents[2]


def test_help_names_each_parameter_with_its_default_and_range():
    for documented in village, village.run, village.Simulation, village.Simulation.set, village.infer:
        assert "wage = 1.5\n" in documented.__doc__
        assert "What each villager earns in a step. Takes a number from 0 to 100." in documented.__doc__
    parameters = inspect.signature(village.Simulation).parameters
    assert (parameters["lambda_"].default, parameters["agents"].default) == (0.25, 30)


@pytest.mark.parametrize("command", ["run", "sweep", "sensitivity", "calibrate", "infer"])
def test_each_option_of_the_command_line_is_a_documented_keyword(command):
    listed = command_line(*[command] * (command != "run"), "--help").stdout
    options = {name.replace("-", "_") for name in re.findall(r"^ +--([a-z-]+)", listed, re.MULTILINE)}
    function = getattr(wolfsheepgrass, command)
    keywords = set(inspect.signature(function).parameters)
    assert options - keywords <= {"set", "json", "profile", "check", "view"}
    assert len(options) > 20
    assert {name for name in keywords if not re.search(rf"\b{name}\b", function.__doc__)} == set()


@pytest.mark.parametrize(
    ("package", "folder"), [(village, "tests/python"), (wolfsheepgrass, "examples/wolfsheepgrass")]
)
def test_the_stub_is_up_to_date_and_has_all_names(package, folder):
    stub = (ROOT / folder / f"{package.__name__}.pyi").read_text()
    assert stub == package._stub.stub()
    assert sorted(re.findall(r"^(?:from .* as|class) (\w+)", stub, re.MULTILINE)) == package.__all__


@pytest.mark.parametrize("stub", [*ROOT.glob("examples/*/*.pyi"), ROOT / "template/rumour.pyi"])
def test_the_stubs_of_other_models_export_the_same_names(stub):
    exports = re.compile(r"^from \._.*", re.MULTILINE)
    assert exports.findall(stub.read_text()) == exports.findall(village._stub.stub())


def test_an_outdated_stub_gets_a_warning(monkeypatch):
    assert command_line("--write-stub").returncode == 0
    monkeypatch.setattr(village._stub, "stub", lambda: Path("village.pyi").read_text().replace("wage", "pay"))
    with pytest.warns(village.ModelWarning, match="--write-stub"):
        village._stub.warn_if_outdated()


def test_a_type_checker_knows_the_parameters():
    Path("study.py").write_text("""\
import wolfsheepgrass as wsg
state_hash: str = wsg.run(agents=10, wolf_gain=25, hunt="counts", out="study").state_hash
wsg.sweep(vary={"regrowth": [10, 20]}, replicates=2, momentum=0.5).summary
wsg.run(wolf_gian=25)
wsg.Simulation(regrowth=2.5)
wsg.Simulation().set(hunt="alone")
""")
    printed, _, _ = mypy.api.run(["--strict", "study.py"])
    assert re.findall(r"study\.py:(\d): error", printed) == ["4", "5", "6"], printed
