"""Turns keywords into the command line's arguments, so that both have the same checks and messages."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import _inputs
from ._description import PARAMETERS
from ._inputs import InputTable
from ._values import assignment, is_text, items_of, text_of

_INPUTS = ("init", "layer", "map", "network", "groups")


def option_keyword(option: str) -> str:
    """A parameter keeps its name, and an option of the same name gets an underscore after it."""
    return f"{option}_" if option in PARAMETERS else option


def split_keywords(keywords: Mapping[str, object], options: type) -> tuple[dict[str, Any], dict[str, str]]:
    """The keywords that are among the `options`, by the options' names, and the parameters as texts."""
    known = {option_keyword(option): option for option in options.__annotations__}
    given: dict[str, Any] = {known[name]: value for name, value in keywords.items() if name in known}
    values = {name: value for name, value in keywords.items() if name not in known}
    if isinstance(given.get("params"), Mapping):
        values = {**given.pop("params"), **values}
    parameters = dict(assignment(name, value, known) for name, value in values.items())
    return {option: value for option, value in given.items() if value is not None}, parameters


class Arguments:
    """Arguments, and the tables that they name in place of files."""

    def __init__(self, options: Mapping[str, Any], parameters: Mapping[str, str], declared: type) -> None:
        self.words = [f"--set={name}={text}" for name, text in parameters.items()]
        self.tables: list[InputTable] = []
        # An option for edge lists applies to all networks only if it comes before them.
        for option, value in sorted(options.items(), key=lambda item: item[0] in _INPUTS):
            if option in _INPUTS:
                self._add_inputs(option, value)
            elif option in ("design", "target", "posterior") and not is_text(value):
                self.tables.append(_inputs.rows(f"<{option}>", value))
                self.words.append(f"--{option}=<{option}>")
            elif declared.__annotations__.get(option) is bool and value in (False, True):
                self.words += [_flag(option)] if value else []
            else:
                self.words += [f"{_flag(option)}={text}" for text in _texts(option, value, options)]

    def _add_inputs(self, option: str, sources: Any) -> None:
        for name, source in sources.items() if isinstance(sources, Mapping) else [("", sources)]:
            if isinstance(source, list | tuple) and source and all(map(is_text, source)):
                paths = [text_of(path) for path in source]
            elif is_text(source):
                paths = [text_of(source)]
            else:
                paths = [f"<{option} {name}>" if name else f"<{option}>"]
                self.tables.append(_table(option, paths[0], source))
            self.words += [f"--{option}={name}={path}" if name else f"--{option}={path}" for path in paths]


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _table(option: str, label: str, source: object) -> InputTable:
    if option == "network":
        return _inputs.edges(label, source)
    if option == "map":
        return _inputs.shapes(label, source)
    if option == "layer" and not _inputs.is_table(source):
        return _inputs.cells(label, source)
    return _inputs.rows(label, source)


def _texts(option: str, value: Any, options: Mapping[str, Any]) -> list[str]:
    """The value of each occurrence of the option."""
    if option in ("vary", "prior"):
        if not isinstance(value, Mapping):
            raise TypeError(f"`{option}` cannot be of type {type(value).__name__}; give a dict by parameter")
        design = options.get("design")
        draws = design is None or (isinstance(design, str) and design == "latin")
        convert = _prior if option == "prior" else lambda values: _varied(values, draws)
        return [f"{_factor(name)}={convert(values)}" for name, values in value.items()]
    if option in ("map_crs", "map_select"):
        if not isinstance(value, Mapping):
            raise TypeError(f"`{option}` cannot be of type {type(value).__name__}; give a dict by map or layer")
        return [f"{name}={part}" for name, part in value.items()]
    if option == "set_at":
        if not isinstance(value, Mapping) or not all(isinstance(values, Mapping) for values in value.values()):
            raise TypeError('`set_at` takes a dict of parameters for each step, such as {50: {"rate": 0.2}}')
        changes = ((step, *assignment(*one)) for step, values in value.items() for one in values.items())
        return [f"{step}:{name}={text}" for step, name, text in changes]
    if option == "crs":
        return [str(value)]
    if option in ("params", "metric") and isinstance(value, Iterable) and not is_text(value):
        return [text_of(item) for item in value]
    return [text_of(value)]


def _factor(name: str) -> str:
    return PARAMETERS[name].name if name in PARAMETERS else name.replace("dim_y", "dim-y")


def _prior(prior: object) -> str:
    return ":".join(map(text_of, prior)) if isinstance(prior, tuple | list) else text_of(prior)


def _varied(values: object, draws: bool) -> str:
    """A pair is a range where the experiment `draws` its values, and otherwise two values."""
    match values:
        case None:
            return ""
        case tuple((_, _, "log")):
            return ":".join(map(text_of, values))
        case tuple((_, _)) if draws:
            return ":".join(map(text_of, values))
        case Iterable() if not is_text(values):
            if items := items_of(values):
                return items
            raise ValueError("a list in `vary` is empty; give it values, or leave its parameter out")
        case _:
            return text_of(values)
