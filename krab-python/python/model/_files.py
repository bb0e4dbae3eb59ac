"""Reads the tables of a run's or an experiment's folder, with the types that they have in memory."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ._native import unescaped

if TYPE_CHECKING:
    from ._native import Column


class ColumnType(NamedTuple):
    """As `Column` in _native.pyi."""

    cell_type: str
    categories: Sequence[str] = ()
    is_optional: bool = True


TEXT = ColumnType("text")
Types = Mapping[str, ColumnType]


def types_of(columns: Sequence[Column]) -> dict[str, ColumnType]:
    return {one["name"]: ColumnType(one["cell_type"], one["categories"], one["is_optional"]) for one in columns}


class Tables(Mapping[str, pd.DataFrame]):
    """DataFrames by name. Those that are in files are read when they are first used.

    Runs and experiments give these. The constructor is private, and may change.
    """

    def __init__(self, frames: Mapping[str, pd.DataFrame], files: Mapping[str, tuple[Path, Types]] = {}) -> None:
        self._frames = dict(frames)
        self._files = {name: (path.absolute(), types, _version(path)) for name, (path, types) in files.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"there is no table `{name}`; there are: {', '.join(self)}")
        if name not in self._frames:
            path, types, version = self._files[name]
            if _version(path) != version:
                raise OSError(f"{path} has changed since it was written; make the same call again")
            self._frames[name] = _read(path, types)
        return self._frames[name]

    def __contains__(self, name: object) -> bool:
        return name in self._frames or name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files or self._frames)

    def __len__(self) -> int:
        return len(self._files or self._frames)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _read(path: Path, types: Types) -> pd.DataFrame:
    is_csv = path.suffix == ".csv"
    table = _read_csv(path, types) if is_csv else pd.read_parquet(path, dtype_backend="numpy_nullable")
    types = {"date": ColumnType("date"), **types}
    return pd.DataFrame({name: _typed(values, types.get(str(name)), is_csv) for name, values in table.items()})


def _read_csv(path: Path, types: Types) -> pd.DataFrame:
    names = pd.read_csv(path, nrows=0).columns
    known = {name: types[name] for name in names if name in types}
    texts = {name for name, one in known.items() if one.cell_type in ("text", "json", "category")}
    required_texts = {name for name in texts if not known[name].is_optional}
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(texts, "string"),
        dtype_backend="numpy_nullable",
        keep_default_na=False,
        na_values={name: [] if name in required_texts else [""] if name in texts else ["", "NaN"] for name in names},
        low_memory=False,
    )


def _typed(values: pd.Series[Any], declared: ColumnType | None, is_escaped: bool) -> Any:
    cell_type, categories, is_optional = declared or ColumnType("")
    is_empty = values.isna().all()
    if cell_type == "date" and (is_empty or not pd.api.types.is_numeric_dtype(values)):
        return pd.to_datetime(values.replace("none", None), format="ISO8601").astype("datetime64[s]")
    if cell_type in ("text", "json", "category"):
        if is_escaped:
            values = values.map(lambda cell: unescaped(cell, is_optional), na_action="ignore")
        cells = [None if pd.isna(cell) else cell for cell in values]
        if cell_type == "json":
            return pd.Series([cell and _decoded(cell) for cell in cells], dtype=object)
        return pd.Series(cells, dtype=pd.CategoricalDtype(list(categories)) if categories else "str")
    if "float" in cell_type or pd.api.types.is_float_dtype(values):
        return values.astype("float32") if cell_type == "float32" else values.astype("float64")
    if "int" in cell_type or cell_type == "bool":
        values = values.astype(pd.Series([], dtype=cell_type).convert_dtypes().dtype)
    return values if values.hasnans else values.astype(getattr(values.dtype, "numpy_dtype", values.dtype))


def _decoded(cell: str) -> object:
    """The name of a variant without content is not written as JSON."""
    return json.loads(cell) if cell[0] in '[{"-0123456789' else cell
