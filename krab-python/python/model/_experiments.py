"""Sweeps, sensitivity analysis, calibration and inference."""

import json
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
from ._inputs import frame_of
from ._progress import Progress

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
    only_outputs: Computes no metrics but those that `metric` names.
    """
    points = frame_of("the table", table)
    # An index sets a parameter only if it has that name. Any other is a label.
    levels: list[Any] = [name if name in (*PARAMETERS, *_SIZES) else None for name in points.index.names]
    runs = _experiment(Sweep, "sweep", keywords, _options.ReplicatedOptions, design=points.rename_axis(levels)).runs
    point = runs["run"].to_numpy() % len(points)
    return runs.set_axis(points.index[point]).iloc[point.argsort(kind="stable")]


def sweep(**keywords: Unpack[_options.SweepKeywords]) -> Sweep:
    """Runs the model at each point of a design.

    design: "product" (the default), "matched", "latin", or a table with a column for each parameter.
    samples: The points of a Latin hypercube.
    posterior: Draws each replicate's parameters from this result of `infer`.
    replicates: Seeds to run at each point.
    only_outputs: Computes no metrics but those that `metric` names.
    """
    return _experiment(Sweep, "sweep", keywords, _options.SweepOptions, design="product")


def sensitivity(**keywords: Unpack[_options.SensitivityKeywords]) -> Sensitivity:
    """Finds which of the varied parameters the outputs depend on.

    method: "sobol" (the default) for shares of the variance, or "morris" for screening with fewer runs.
    samples: Each takes a few more runs than there are parameters. By default 256, or 20 for "morris".
    replicates: Seeds to average at each point.
    only_outputs: Computes no metrics but those that `metric` names.
    """
    return _experiment(Sensitivity, "sensitivity", keywords, _options.SensitivityOptions)


def calibrate(target: _options.Path | _options.Table, **keywords: Unpack[_options.CalibrationKeywords]) -> Calibration:
    """Finds the values that fit `target` best. It has a column `step` or `date`, and one for each metric to fit.

    likelihood: How the data scatter: "normal", "poisson", "negbin", "normal:SD" or "negbin:K".
    method: "cmaes" (the default), "genetic", "random", or with that feature "bayes".
    budget: How many points to try; 200 by default.
    batch: How many points to try at a time.
    replicates: Seeds to run at each point.
    only_outputs: Computes no metrics but those that `metric` names.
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
        options = {"out": scratch, **others, **given}
        with Progress("run", options.pop("progress", None)) as progress:
            arguments = Arguments(options, parameters, declared)
            printed, columns = _native.experiment([command, *arguments.words], arguments.tables, progress)
        report = json.loads(printed)
        files = [Path(name) for name in report["files"]]
        tables = _tables(files, Path(options["out"]), {name: types_of(one) for name, one in columns.items()})
        plots = {path.stem: path.read_text("utf-8") for path in files if path.suffix == ".svg"}
        if "out" not in given:
            # They are read now, before the folder goes.
            tables, report["files"] = Tables(tables), []
    return result(tables=tables, plots=plots, report=report)


def _tables(files: list[Path], folder: Path, kept: Mapping[str, Types]) -> Tables:
    cell_types = {"real": "float64", "choice": "category", "date": "date", "flag": "", "integer": ""}
    varied = {
        one.name: ColumnType(cell_types.get(one.kind, "text"), one.choices, is_optional=False)
        for one in PARAMETERS.values()
    }
    found = {}
    for path in (path for path in files if path.suffix in (".csv", ".parquet")):
        name = path.relative_to(folder).with_suffix("").as_posix()
        own = kept.get(path.stem, {}) if "/" in name else dict.fromkeys(_TEXT_COLUMNS.get(name, ()), TEXT)
        found[name] = (path, {**varied, **own})
    return Tables({}, found)
