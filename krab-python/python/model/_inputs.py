"""DataFrames and arrays as the columns that the extension module takes in place of a file."""

import json
import re
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ._values import text_of


class InputColumn(NamedTuple):
    name: str
    # The name of one of NumPy's numbers, "bool" or "text".
    cell_type: str
    values: bytes
    texts: list[str]
    is_filled: bytes


class InputTable(NamedTuple):
    # What arguments and messages call it.
    label: str
    columns: list[InputColumn]
    # If its rows are the cells of a layer, the width of that layer.
    width: int | None = None


def is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame) or hasattr(value, "to_pandas")


def frame_of(label: str, table: Any) -> pd.DataFrame:
    """A table of any library as a DataFrame."""
    frame = table.to_pandas() if hasattr(type(table), "to_pandas") else table
    if isinstance(frame, pd.Series):
        return frame.to_frame()
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"{label} cannot be of type {type(table).__name__}; give a DataFrame")
    return frame


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index without a name only numbers the rows, and is left out."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def rows(label: str, table: object) -> InputTable:
    return InputTable(label, _columns(with_index_as_columns(frame_of(label, table))))


def edges(label: str, pairs: object) -> InputTable:
    if is_table(pairs):
        return rows(label, pairs)
    array = np.asarray(pairs)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"{label} has the shape {array.shape}; give a pair for each edge, or a DataFrame")
    return rows(label, pd.DataFrame(array, columns=["from", "to"]))


def shapes(label: str, table: Any) -> InputTable:
    """A GeoDataFrame, as GeoJSON in one cell."""
    if not hasattr(table, "crs") or not hasattr(table, "to_geo_dict"):
        raise TypeError(f"{label} cannot be of type {type(table).__name__}; give a path or a GeoDataFrame")
    document: dict[str, object] = {"type": "FeatureCollection"}
    document["features"] = cast(Any, with_index_as_columns(table)).to_geo_dict(drop_id=True)["features"]
    document["crs"] = table.crs and {"type": "name", "properties": {"name": table.crs.to_string()}}
    return InputTable(label, [InputColumn("geojson", "text", b"", [json.dumps(document, default=text_of)], b"\1")])


def cells(label: str, layer: object) -> InputTable:
    """A masked cell has no data."""
    array: Any = np.ma.asanyarray(layer)
    if array.ndim != 2:
        raise ValueError(f"{label} has the shape {array.shape}; give an array with a row for each y")
    flat = array.ravel()
    fields = {name: flat[name] for name in flat.dtype.names or ()} or {"value": flat}
    columns = [_column(name, pd.Series(one.data), ~np.ma.getmaskarray(one)) for name, one in fields.items()]
    return InputTable(label, columns, array.shape[1])


def _columns(frame: pd.DataFrame) -> list[InputColumn]:
    return [_column(str(name), values) for name, values in frame.items()]


def _column(name: str, values: "pd.Series[Any]", is_unmasked: Any = True) -> InputColumn:
    is_filled = values.notna().to_numpy() & is_unmasked
    # A nullable type says which of NumPy's it holds.
    dtype: Any = getattr(values.dtype, "numpy_dtype", values.dtype)
    if re.fullmatch(r"bool|u?int\d+|float(32|64)", dtype.name):
        numbers = values.to_numpy(dtype.newbyteorder("<"), na_value=dtype.type(0))
        return InputColumn(name, dtype.name, numbers.tobytes(), [], is_filled.tobytes())
    texts = [_cell(value) if has_value else "" for value, has_value in zip(values, is_filled, strict=True)]
    return InputColumn(name, "text", b"", texts, is_filled.tobytes())


def _cell(value: object) -> str:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, default=lambda numpy_value: numpy_value.tolist())
    return text_of(value)
