"""Sweeps, sensitivity analysis, calibration and inference."""

import csv
import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, Unpack

import pandas as pd

from . import _native, _options
from ._arguments import Arguments, split_keywords
from ._description import PARAMETERS
from ._files import TEXT, ColumnType, Tables, Types, types_of
from ._findings import Calibration, Findings, Inference, Sensitivity, Sweep
from ._inputs import frame_of, with_index_as_columns
from ._progress import Progress
from ._values import is_text, text_of

_F = TypeVar("_F", bound=Findings)

_SIZES = ("agents", "dim", "dim_y", "steps")
# The columns of text in the tables that experiments write.
_TEXT_COLUMNS = {
    "runs": ("state_hash", "error"),
    "summary": ("metric", "parameter"),
    "bands": ("metric",),
    "indices": ("metric", "parameter"),
    "variance": ("metric",),
}


def run_many(table: _options.Table, /, **keywords: Unpack[_options.ReplicatedKeywords]) -> pd.DataFrame:
    """Runs the model for each row of `table`, which has a column for each parameter or size to set.

    The result has a row for each run, in the table's order and with its index: the seed, the values, the final
    metrics, other outputs, `state_hash` and `error`. Replicate r has the same seed in every row.
    For series and logs too, use `sweep(design=table)`.

    replicates: Seeds to run for each row.
    only: Computes no metrics but those that `metric` names.
    """
    points = frame_of("the table", table)
    labels = [name for name in points.index.names if name not in (*PARAMETERS, *_SIZES)]
    design = points.rename_axis(index=[None if name in labels else name for name in points.index.names])
    runs = _experiment(Sweep, "sweep", keywords, _options.ReplicatedOptions, design=design).runs
    return runs.set_axis(points.index.repeat(len(runs) // len(points)))


def sweep(**keywords: Unpack[_options.SweepKeywords]) -> Sweep:
    """Runs the model at each point of a design.

    design: "product" (the default), "matched", "latin", or a table with a column for each parameter.
    samples: The points of a Latin hypercube.
    posterior: Draws each replicate's parameters from this result of `infer`.
    replicates: Seeds to run at each point.
    only: Computes no metrics but those that `metric` names.
    """
    return _experiment(Sweep, "sweep", keywords, _options.SweepOptions, design="product")


def sensitivity(**keywords: Unpack[_options.SensitivityKeywords]) -> Sensitivity:
    """Finds which of the varied parameters the outputs depend on.

    method: "sobol" (the default) for shares of the variance, or "morris" for screening with fewer runs.
    samples: Each takes a few more runs than there are parameters. By default 256, or 20 for "morris".
    replicates: Seeds to average at each point.
    only: Computes no metrics but those that `metric` names.
    """
    return _experiment(Sensitivity, "sensitivity", keywords, _options.SensitivityOptions)


def calibrate(
    target: _options.Path | _options.Table, **keywords: Unpack[_options.CalibrationKeywords]
) -> Calibration:
    """Finds the values that fit `target` best. It has a column `step` or `date`, and one for each metric to fit.

    likelihood: How the data scatter: "normal", "poisson", "negbin", "normal:SD" or "negbin:K".
    method: "cmaes" (the default), "genetic", "random", or with that feature "bayes".
    budget: How many points to try; 200 by default.
    batch: How many points to try at a time.
    replicates: Seeds to run at each point.
    only: Computes no metrics but those that `metric` names.
    """
    return _experiment(Calibration, "calibrate", keywords, _options.CalibrationOptions, target=target)


def infer(target: _options.Path | _options.Table, **keywords: Unpack[_options.InferenceKeywords]) -> Inference:
    """Finds which values are plausible, given `target`. It is a table as for `calibrate`.

    likelihood: How the data scatter: "normal", "poisson", "negbin", "normal:SD" or "negbin:K".
    prior: By parameter, `("normal", mean, sd)` or `("gamma", mean, sd)`. By default it is uniform over the range.
    budget: How many runs to make; 2,000 by default.
    particles: The effective sample size to keep.
    batch: The least number of runs in a generation.
    """
    return _experiment(Inference, "infer", keywords, _options.InferenceOptions, target=target)


def _experiment(result: type[_F], command: str, keywords: Mapping[str, object], declared: type, **others: Any) -> _F:
    given, parameters = split_keywords(keywords, declared)
    with tempfile.TemporaryDirectory() as scratch:
        options = {"out": os.path.join(scratch, "out"), **others, **given}
        for option in ("target", "design", "posterior"):
            if option in options and not is_text(options[option]):
                options[option] = _written(Path(scratch, f"{option}.csv"), options[option])
        try:
            with Progress("run", options.pop("progress", None)) as progress:
                arguments = Arguments(options, parameters, declared)
                printed, columns = _native.experiment([command, *arguments.words], arguments.tables, progress)
        except ValueError as error:
            raise ValueError(_without_files(str(error), scratch)) from None
        report = json.loads(printed)
        files = [Path(name) for name in report["files"]]
        kept = {name: types_of(one) for name, one in columns.items()}
        tables = _tables(files, Path(options["out"]), kept)
        plots = {path.stem: path.read_text("utf-8") for path in files if path.suffix == ".svg"}
        if "out" not in given:
            tables, report["files"] = Tables(tables), []
    return result(tables, plots, report)


def _written(path: Path, table: object) -> Path:
    """Experiments read these tables from files, and tell by their content whether they have changed."""
    frame = with_index_as_columns(frame_of(f"`{path.stem}`", table))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(frame.columns)
        for row in frame.astype(object).where(frame.notna(), "").itertuples(index=False):
            writer.writerow(map(text_of, row))
    return path


def _without_files(message: str, scratch: str) -> str:
    """Names the table and its row, where the message names the file that stood for it and a line."""
    pattern = re.escape(scratch + os.sep) + r"(\w+)\.csv(?:, line (\d+))?"
    return re.sub(pattern, lambda at: f"<{at[1]}>" + (f", row {int(at[2]) - 2}" if at[2] else ""), message)


def _tables(files: list[Path], folder: Path, kept: Mapping[str, Types]) -> Tables:
    cell_types = {"real": "float64", "choice": "category", "date": "date", "flag": "", "integer": ""}
    varied = {one.name: ColumnType(cell_types.get(one.kind, "text"), one.choices) for one in PARAMETERS.values()}
    found = {}
    for path in (path for path in files if path.suffix in (".csv", ".parquet")):
        name = path.relative_to(folder).with_suffix("").as_posix()
        own = kept.get(path.stem, {}) if "/" in name else dict.fromkeys(_TEXT_COLUMNS.get(name, ()), TEXT)
        found[name] = (path, {**varied, **own})
    return Tables({}, found)
