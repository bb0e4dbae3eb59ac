"""The keywords that each function takes. Each is the command line's option of that name."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

import numpy.typing as npt
import pandas as pd

from ._description import PARAMETERS_BY_KEYWORD

if TYPE_CHECKING:
    from . import Parameters as Parameters  # noqa: PLC0414
else:
    Parameters = TypedDict(
        "Parameters", {name: one.annotation for name, one in PARAMETERS_BY_KEYWORD.items()}, total=False
    )


class OtherTable(Protocol):
    """A table of another library, such as Polars or pyarrow."""

    def to_pandas(self) -> Any: ...


Path = str | os.PathLike[str]
Table = pd.DataFrame | OtherTable
Edges = Path | Sequence[Path] | Table | npt.ArrayLike
Cells = Path | Table | npt.ArrayLike
# A GeoDataFrame is a DataFrame.
Shapes = Path | pd.DataFrame


class Settings(TypedDict, total=False):
    agents: int
    dim: int
    dim_y: int
    steps: int
    seed: int
    threads: int
    start_date: datetime.date | str
    step_length: str
    params: Path | Sequence[Path] | Mapping[str, object]
    vectors: Literal["scalar", "128", "256", "widest"]
    init: Path | Table | Mapping[str, Path | Table]
    layer: Cells | Mapping[str, Cells]
    map: Shapes | Mapping[str, Shapes]
    crs: object
    map_crs: Mapping[str, object]
    map_select: Mapping[str, str | int]
    network: Edges | Mapping[str, Edges]
    edge_delimiter: str
    edge_columns: str
    groups: Path | Table | Mapping[str, Path | Table]
    resume: Path
    progress: bool


class RunOptions(Settings, total=False):
    set_at: Mapping[int, Mapping[str, object]]
    every: int
    agents_every: int
    fields_every: int
    out: Path
    format: Literal["csv", "parquet"]
    overwrite: bool
    checkpoint: Path
    checkpoint_every: int
    png: Path
    gif: Path
    legend: bool
    plot: Path
    replay: Path


class ExperimentOptions(Settings, total=False):
    vary: Mapping[str, Iterable[object] | str | None]
    metric: str | Sequence[str]
    out: Path
    series: bool
    every: int
    keep_tables: bool
    keep_agents: bool
    varied_columns: bool
    format: Literal["csv", "parquet"]
    agent_limit: int
    overwrite: bool
    rebuilt: bool


class ReplicatedOptions(ExperimentOptions, total=False):
    replicates: int
    only_outputs: bool


class SweepOptions(ReplicatedOptions, total=False):
    design: Literal["product", "matched", "latin"] | Path | Table
    samples: int
    posterior: Path | Table


class SensitivityOptions(ReplicatedOptions, total=False):
    method: Literal["sobol", "morris"]
    samples: int


class CalibrationOptions(ReplicatedOptions, total=False):
    likelihood: str
    method: Literal["cmaes", "genetic", "bayes", "random"]
    budget: int
    batch: int


class InferenceOptions(ExperimentOptions, total=False):
    likelihood: str
    prior: Mapping[str, str | tuple[str, float, float]]
    budget: int
    particles: int
    batch: int


# For type checkers: the options together with the model's parameters.
class SimulationKeywords(Settings, Parameters): ...


class RunKeywords(RunOptions, Parameters): ...


class ReplicatedKeywords(ReplicatedOptions, Parameters): ...


class SweepKeywords(SweepOptions, Parameters): ...


class SensitivityKeywords(SensitivityOptions, Parameters): ...


class CalibrationKeywords(CalibrationOptions, Parameters): ...


class InferenceKeywords(InferenceOptions, Parameters): ...
