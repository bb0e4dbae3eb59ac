# Written by `python -m outbreak --write-stub`.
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
    beta: float
    """How infectious the illness is. The daily chance to expose a housemate is five times this. Takes a number from 0 to 0.2."""
    first_cases: float
    """The share of the people who are exposed at the start. Takes a number from 0 to 1."""
    ages: bool
    """Whether people are children, adults and seniors. Otherwise all are adults. Takes true or false."""
    child_susceptibility: float
    """The chance that a child who is exposed is infected. Everyone else always is. Takes a number from 0 to 1."""
    log_infections: bool
    """Whether to log who infected whom. Takes true or false."""
    response: datetime.date | str | None
    """The date on which testing, remote work and vaccination begin. Without it, they do at once. Takes a date such as 2026-03-04, or none."""
    remote_work: float
    """The share of the contacts at work that remote work avoids. Takes a number from 0 to 1."""
    testing: float
    """The daily chance that an infectious person is tested, and so goes into quarantine. Takes a number from 0 to 1."""
    tracing: float
    """The chance that each housemate and colleague of that person is traced, and goes too. Takes a number from 0 to 1."""
    quarantine_days: int
    """The days that a quarantine lasts. Takes a whole number from 1 to 365."""
    doses: int
    """How many people are vaccinated each day, the oldest first. Takes a whole number from 0 up."""
    dose_schedule: os.PathLike[str] | str | None
    """A table of `date` and `doses`. From each date on, its number takes the place of `doses`. Takes the path of a file, or none."""
    efficacy: float
    """The chance that a dose makes a susceptible person immune. Takes a number from 0 to 1."""
