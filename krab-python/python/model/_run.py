"""One whole run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from . import _native
from ._arguments import Arguments, split_keywords
from ._description import PACKAGE
from ._files import TEXT, Tables, Types, types_of
from ._frames import frame
from ._options import RunKeywords, RunOptions
from ._progress import Progress


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """A run that has ended.

    tables: DataFrames by name: the metrics, logs, counters, histograms and quantiles, and any agents and fields.
    final_metrics: The value of each metric at the last step, or None where it is undefined.
    state_hash: 16 hexadecimal digits over the last state, as the command line prints them.
    steps: The step that the run has reached.
    seed, params: What it ran with.
    seconds: The time in its steps.
    phases: The seconds in each phase.
    """

    tables: Tables
    final_metrics: dict[str, Any]
    state_hash: str
    steps: int
    seed: int
    params: dict[str, Any]
    seconds: float
    phases: dict[str, float]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each step, with `step`, any `date`, and the metrics."""
        return self.tables["metrics"]

    def __repr__(self) -> str:
        final = ", ".join(f"{name}={value}" for name, value in self.final_metrics.items())
        return (
            f"<{PACKAGE}.Run: {self.steps} steps in {self.seconds:.3g} s, seed {self.seed}, "
            f"state hash {self.state_hash}\n final: {final}\n tables: {', '.join(self.tables)}>"
        )


def run(**keywords: Unpack[RunKeywords]) -> Run:
    """Runs the model to its end. The same settings give the same run as the command line, on any threads.

    every: Keeps the metrics only of every Nth step, the first and the last.
    agents_every: Also keeps a table for each kind, at every Nth step.
    fields_every: The same for layers, networks and groups.
    out, format, overwrite: Writes the tables to this folder. They are read from there when you use them.
    checkpoint, checkpoint_every: Saves the run to this file at its end, on Ctrl-C, and at every Nth step.
    png, gif, plot, replay: Writes a picture, an animation, a plot or a page to this file.
    legend: Adds the legend to the picture and the animation.
    set_at: Changes parameters in mid-run. `{50: {"rate": 0.2}}` gives `rate` that value once 50 steps have been made.
    """
    options, parameters = split_keywords(keywords, RunOptions)
    with Progress("step", options.pop("progress", None)) as progress:
        arguments = Arguments(options, parameters, RunOptions)
        printed, columns = _native.run(arguments.words, arguments.tables, progress)
    if "out" in options:
        tables = _tables_in(Path(options["out"]), {name: types_of(one) for name, one in columns.items()})
    else:
        tables = Tables({name: frame(one) for name, one in columns.items()})
    report = json.loads(printed)
    same = {name: report[name] for name in ("state_hash", "steps", "seed", "params", "phases")}
    return Run(tables=tables, final_metrics=report["metrics"], seconds=report["step_seconds"], **same)


def _tables_in(folder: Path, types: dict[str, Types]) -> Tables:
    types = {"names": {"name": TEXT}, **types}
    files = sorted(folder / name for name in json.loads((folder / "run.json").read_bytes())["tables"])
    return Tables({}, {path.stem: (path, types.get(path.stem, {})) for path in files})
