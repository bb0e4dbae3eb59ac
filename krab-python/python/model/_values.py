"""Python's values as the texts that the command line reads."""

import datetime
import os
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ._description import PARAMETERS
from ._native import list_item, suggest


def text_of(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return "none"
        case bool() | np.bool_():
            return str(value).lower()
        case os.PathLike():
            return os.fsdecode(value)
        case datetime.date() | np.datetime64():
            return pd.Timestamp(value).isoformat().removesuffix("T00:00:00")
        case Iterable() if not isinstance(value, Mapping | pd.DataFrame) and getattr(value, "ndim", 1) > 0:
            return f"[{items_of(value)}]"
        case _:
            return str(value)


def items_of(values: Iterable[object]) -> str:
    """The `values`, with commas between them."""
    return ",".join(list_item(text_of(one)) if is_text(one) else text_of(one) for one in values)


def is_text(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def assignment(name: str, value: object, others: Iterable[str] = ()) -> tuple[str, str]:
    """A parameter's name and value as `--set` takes them. The `others` are further names to suggest."""
    if name not in PARAMETERS:
        raise TypeError(f"there is no parameter `{name}`; {suggest(name, [*PARAMETERS, *others])}")
    parameter = PARAMETERS[name]
    # These take any text, so nothing else would notice the mistake.
    is_unset = value is None and parameter.annotation.endswith("None")
    if parameter.kind in ("text", "file") and not is_text(value) and not is_unset:
        raise TypeError(f"`{name}` cannot be of type {type(value).__name__}; give {parameter.accepted}")
    return parameter.name, text_of(value)
