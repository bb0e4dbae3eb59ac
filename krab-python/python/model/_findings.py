"""The results of experiments."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ._description import PACKAGE
from ._files import Tables


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings:
    """What all experiments give.

    tables: Each table of the experiment's folder as a DataFrame, by its name without the ending.
    plots: Each of its plots as SVG. A notebook shows the one called "plot".
    report: What the command line prints with `--json`.
    """

    tables: Tables
    plots: dict[str, str]
    report: dict[str, Any]

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run: its seed and values, the final metrics, other outputs, `state_hash` and `error`."""
        return self.tables["runs"]

    def _details(self) -> object:
        """What its `repr` shows below the title."""
        return ""

    def _repr_svg_(self) -> str | None:
        return self.plots.get("plot")

    def __repr__(self) -> str:
        runs, failed, seconds = (self.report[name] for name in ("runs", "failed", "seconds"))
        title = f"{PACKAGE}.{type(self).__name__}: {runs} runs in {seconds:.3g} s, {failed} failed"
        return f"<{title}; tables: {', '.join(self.tables)}\n{self._details()}>"


class Sweep(Findings):
    """What `sweep` gives."""

    @property
    def summary(self) -> pd.DataFrame:
        """For each point and output: `n`, `mean`, `sd`, and a 95% interval from `low` to `high`."""
        return self.tables["summary"]

    def _details(self) -> object:
        return self.tables.get("summary", "")


class Sensitivity(Findings):
    """What `sensitivity` gives."""

    @property
    def indices(self) -> pd.DataFrame:
        """For each output and parameter: the indices, with 95% intervals."""
        return self.tables["indices"]

    def _details(self) -> object:
        return self.tables.get("indices", "")


class Calibration(Findings):
    """What `calibrate` gives."""

    @property
    def best(self) -> dict[str, Any]:
        """The varied values with the least loss, as keywords for `run`."""
        return {name.replace("-", "_"): value for name, value in self.report["best"].items()}

    @property
    def loss(self) -> float | None:
        """The least loss, or None if no run has one."""
        loss: float | None = self.report["loss"]
        return loss

    def _details(self) -> object:
        return f"the least loss is {self.loss}, at {self.best}"


class Inference(Findings):
    """What `infer` gives."""

    @property
    def posterior(self) -> pd.DataFrame:
        """The weighted sample: a column for each parameter, and `weight`. `sweep` can draw from it."""
        return self.tables["posterior"]

    @property
    def summary(self) -> pd.DataFrame:
        """For each parameter: the median, credible intervals, mean and standard deviation."""
        return self.tables["summary"]

    def _details(self) -> object:
        return self.tables.get("summary", "")
