"""The type stub that names the model's parameters."""

import re
from pathlib import Path

from ._description import PACKAGE, PARAMETERS_BY_KEYWORD
from ._errors import warn

COMMAND = f"python -m {PACKAGE} --write-stub"
_EXPORTS = {
    "_errors": ["ModelError", "ModelWarning"],
    "_experiments": ["calibrate", "infer", "run_many", "sensitivity", "sweep"],
    "_files": ["Tables"],
    "_findings": ["Calibration", "Findings", "Inference", "Sensitivity", "Sweep"],
    "_run": ["Run", "run"],
    "_simulation": ["Simulation"],
}


def stub() -> str:
    fields = [
        f'    {name}: {one.annotation}\n    """{_escaped(one.meaning)}"""'
        for name, one in PARAMETERS_BY_KEYWORD.items()
    ]
    annotations = " ".join(one.annotation for one in PARAMETERS_BY_KEYWORD.values())
    modules = sorted({"typing", *re.findall(r"\b(datetime|os)\.", annotations)})
    lines = [
        f"# Written by `{COMMAND}`.",
        *(f"import {module}" for module in modules),
        "",
        *(f"from .{module} import {name} as {name}" for module, names in _EXPORTS.items() for name in names),
        "",
        "class Parameters(typing.TypedDict, total=False):" + ("" if fields else " ..."),
        *fields,
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def warn_if_outdated() -> None:
    installed = Path(__file__).with_name("__init__.pyi")
    if installed.exists() and _fields(installed.read_text("utf-8")) != _fields(stub()):
        warn(f"the type stub of {PACKAGE} has other parameters than the model; run `{COMMAND}`, and install it again")


def _fields(text: str) -> list[str]:
    return re.findall(r"^    \w+: .*", text, re.MULTILINE)
