"""The extension module's columns as DataFrames. Numbers are not copied."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from ._native import Column


def frame(columns: list[Column], index: str | None = None) -> pd.DataFrame:
    """The column called `index` becomes the index."""
    values = {column["name"]: _values(column) for column in columns}
    labels = None if index is None else pd.Index(values.pop(index), name=index, copy=False)
    return pd.DataFrame(values, index=labels, copy=False)


def _values(column: Column) -> Any:
    """A column of flags or integers has a nullable type only if it has an empty cell."""
    cell_type, raw = column["cell_type"], np.asarray(column["values"])
    is_filled = np.asarray(column["is_filled"]).view(bool)
    if cell_type == "text":
        return pd.Series(column["texts"], dtype="str").where(is_filled).array
    if cell_type == "json":
        return pd.Series([json.loads(text or "null") for text in column["texts"]], dtype=object).to_numpy()
    values = raw.view({"category": "int16", "date": "datetime64[s]"}.get(cell_type, cell_type))
    if not is_filled.all():
        if values.dtype.kind == "b":
            return pd.arrays.BooleanArray(values, ~is_filled)
        if "int" in cell_type:
            return pd.arrays.IntegerArray(values, ~is_filled)
        values[~is_filled] = {"category": -1, "date": "NaT"}.get(cell_type, np.nan)
    if cell_type == "category":
        return pd.Categorical.from_codes(values, pd.Index(column["categories"]), validate=False)
    return values
