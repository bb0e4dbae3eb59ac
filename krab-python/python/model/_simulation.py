"""A simulation that is stepped, read and changed from Python."""

import json
import operator
from typing import Any, Unpack

import numpy as np
import numpy.typing as npt
import pandas as pd

from . import _inputs, _native
from ._arguments import Arguments, split_keywords
from ._description import PACKAGE
from ._errors import ModelError
from ._files import Tables
from ._frames import frame
from ._options import Parameters, Path, Settings, SimulationKeywords, Table
from ._progress import Progress
from ._values import assignment

_PICTURE_PIXELS = 500


class Simulation:
    """The model after its set-up, to step, read and change. It can be pickled and copied.

    The name of a kind, layer, network or set of groups may be left out if the model has only one.
    """

    def __init__(self, **keywords: Unpack[SimulationKeywords]) -> None:
        options, parameters = split_keywords(keywords, Settings)
        self._shows_progress: bool | None = options.pop("progress", None)
        arguments = Arguments(options, parameters, Settings)
        self._native = _native.Simulation(arguments.words, arguments.tables)

    def step(self, steps: int = 1) -> None:
        """Makes so many steps, or fewer if the model stops itself. Ctrl-C ends them after a whole step."""
        with Progress("step", self._shows_progress) as progress:
            self._native.step(_count("steps", steps, 0), progress)

    def record(
        self, steps: int, *, every: int = 1, agents_every: int | None = None, fields_every: int | None = None
    ) -> Tables:
        """Makes so many steps, and gives the tables that `run` would, from the present step on."""
        named = {"every": every, "agents_every": agents_every, "fields_every": fields_every}
        intervals = [None if value is None else _count(name, value, 1) for name, value in named.items()]
        with Progress("step", self._shows_progress) as progress:
            tables = self._native.record(_count("steps", steps, 0), intervals, progress)
        return Tables({name: frame(columns) for name, columns in tables.items()})

    @property
    def steps(self) -> int:
        """How many steps have been made."""
        return self._native.steps_done()

    @property
    def stopped(self) -> bool:
        """Whether the model has stopped itself."""
        return self._native.is_stopped()

    @property
    def date(self) -> pd.Timestamp | None:
        """The date of the present step, if the run has a start date."""
        date = self._status()["date"]
        return None if date is None else pd.Timestamp(date)

    @property
    def params(self) -> dict[str, Any]:
        """A copy of the parameters. Change them with `set`."""
        return dict(self._status()["params"])

    @property
    def state_hash(self) -> str:
        """16 hexadecimal digits over the present state, as the command line prints them."""
        return self._native.state_hash()

    def metric(self, name: str) -> Any:
        """The present value of a metric, or None if it is undefined."""
        return self._native.metric(name)

    def metrics(self) -> dict[str, Any]:
        """The present value of each metric."""
        return dict(self._native.metrics())

    def agents(self, kind: str = "") -> pd.DataFrame:
        """A copy of the agents of a kind, in order of their ids, which are the index."""
        return frame(self._native.agents(kind), index="id")

    def map(self, name: str = "") -> dict[str, Any]:
        """The shapes or the roads of a map with their data, as GeoJSON. `geopandas.GeoDataFrame.from_features` takes it."""
        document: dict[str, Any] = json.loads(self._native.geojson(name))
        return document

    def layer(self, name: str = "") -> npt.NDArray[Any]:
        """A copy of a dense layer, indexed as `[y, x]`. A layer with several fields gives a structured array."""
        width, columns = self._native.layer(name)
        cells = frame(columns)
        values = cells.to_records(index=False) if len(columns) > 1 else cells.iloc[:, 0]
        return np.array(values).reshape(-1, width)

    def network(self, name: str = "") -> pd.DataFrame:
        """A copy of a network's edges: `from`, `to` and their fields. An undirected edge comes once."""
        return frame(self._native.network(name))

    def groups(self, name: str = "") -> pd.DataFrame:
        """A copy of a set of groups, by id: the list of `members`, and their fields."""
        return frame(self._native.groups(name), index="id")

    def table(self, name: str) -> pd.DataFrame:
        """The rows that the last step has added to a log or a counter, or the present rows of a histogram,
        a set of quantiles, a sparse layer or anything else that the model declares by name."""
        return frame(self._native.table(name))

    def set(self, **parameters: Unpack[Parameters]) -> None:
        """Gives the following steps other parameters. Those that only the set-up reads have no effect."""
        self._native.set_params([assignment(name, value) for name, value in parameters.items()])

    def set_agents(self, kind: str, table: "Table | pd.Series[Any]") -> None:
        """Writes the columns of `table` to the agents whose ids are its index, or its column `id`.

        Other agents and columns stay as they are. If a value is refused, nothing changes.
        """
        self._native.set_agents(kind, _inputs.rows(f"<agents {kind}>", table))

    def set_layer(self, name: str, cells: npt.ArrayLike) -> None:
        """Writes all cells of a layer, indexed as `[y, x]`. If a value is refused, nothing changes."""
        self._native.set_layer(name, _inputs.cells(f"<layer {name}>", cells))

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Saves a checkpoint, for `resume=` or `--resume`. That of another run is replaced only on request."""
        self._native.save(path, overwrite)

    def png(self, pixels: int = _PICTURE_PIXELS) -> bytes:
        """A picture of the present step, with so many pixels along its longer side."""
        return self._native.png(_count("pixels", pixels, 1, 8192))

    def _repr_png_(self) -> bytes | None:
        try:
            return self.png()
        except (ValueError, ModelError):
            # The model has nothing to draw, or has failed. The notebook then shows the text.
            return None

    def _status(self) -> Any:
        return json.loads(self._native.status())

    def __repr__(self) -> str:
        status = self._status()
        date, stopped = f" ({status['date']})" if status["date"] else "", ", stopped" if self.stopped else ""
        return (
            f"<{PACKAGE}.Simulation: step {self.steps}{date}{stopped}, {status['agents']} agents, "
            f"{status['dim']} by {status['dim_y']}, seed {status['seed']}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        # A subclass may have attributes of its own.
        return {**vars(self), "_native": (self._native.to_bytes(), self._native.threads)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Simulation.from_bytes(*state["_native"]))


def _count(name: str, value: int, least: int, most: int = 2**64 - 1) -> int:
    count = operator.index(value)
    if not least <= count <= most:
        raise ValueError(f"`{name}` cannot be {count}; give a whole number from {least} to {most}")
    return count
