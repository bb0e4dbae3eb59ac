"""The model's name, sizes and parameters."""

import json
import keyword
import textwrap
from dataclasses import dataclass

from ._native import description


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    accepted: str
    default: object
    # "flag", "integer", "real", "choice", "date", "file", "text" or "list".
    kind: str
    choices: list[str]
    # Its type, as Python code.
    annotation: str

    @property
    def keyword(self) -> str:
        return f"{self.name}_" if keyword.iskeyword(self.name) else self.name

    @property
    def meaning(self) -> str:
        return f"{self.help} Takes {self.accepted}.".strip()


_described = json.loads(description())

PACKAGE = __name__.rpartition(".")[0]
MODEL: str = _described["name"]
DEFAULT_SIZES: dict[str, int] = _described["sizes"]
_parameters = [Parameter(**fields) for fields in _described["parameters"]]
# A parameter such as `lambda` can be found with or without an underscore after it.
PARAMETERS = {name: one for one in _parameters for name in (one.keyword, one.name)}
PARAMETERS_BY_KEYWORD = {one.keyword: one for one in _parameters}


def parameter_help() -> str:
    """Lists the parameters, for docstrings."""
    if not _parameters:
        return "This model has no parameters."
    indent = " " * 8
    entries = (
        f"    {one.keyword} = {one.default!r}\n"
        + textwrap.fill(one.meaning, 100, initial_indent=indent, subsequent_indent=indent)
        for one in _parameters
    )
    return "\n".join(["The model's parameters, with their defaults:", *entries])
