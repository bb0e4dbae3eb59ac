# Written by `python -m village --write-stub`.
import datetime
import os
import typing

from ._errors import ModelError as ModelError
from ._errors import ModelWarning as ModelWarning
from ._experiments import calibrate as calibrate
from ._experiments import infer as infer
from ._experiments import run_many as run_many
from ._experiments import sensitivity as sensitivity
from ._experiments import sweep as sweep
from ._files import Tables as Tables
from ._findings import Calibration as Calibration
from ._findings import Findings as Findings
from ._findings import Inference as Inference
from ._findings import Sensitivity as Sensitivity
from ._findings import Sweep as Sweep
from ._run import Run as Run
from ._run import run as run
from ._simulation import Simulation as Simulation

class Parameters(typing.TypedDict, total=False):
    wage: float
    """What each villager earns in a step. Takes a number from 0 to 100."""
    lambda_: float
    """The chance to fall ill in a step. Python reserves its name. Takes a number from 0 to 1."""
    every: int
    """The steps between two markets. An option has its name too. Takes a whole number from 1 up."""
    stops: bool
    """Whether to stop at step 4. Takes true or false."""
    names: typing.Sequence[str]
    """What the villagers are called, in turn. Takes a list with commas, each item any text."""
    motto: str
    """Any \"text\". Takes any text."""
    fair: datetime.date | str | None
    """The day of the fair. Takes a date such as 2026-03-04, or none."""
    prices: os.PathLike[str] | str | None
    """A matrix whose sum is a metric. Takes the path of a file, or none."""
    delay: int
    """The milliseconds that each step sleeps. Takes a whole number from 0 up."""
    fault: typing.Literal["none", "panics", "explodes"]
    """What goes wrong from step 3 on. Takes one of none, panics, explodes."""
