# Written by `python -m commuters --write-stub`.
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
    weight: str
    """The attribute of the zones that says how many live and work in each. Without one, their area. Takes any text."""
    travel: typing.Literal["driving", "walking", "any"]
    """Which roads people use. Takes one of driving, walking, any."""
    seconds: float
    """The seconds in a step. Takes a number from 0 to 1000000."""
    capacity: float
    """The travellers per kilometre of road at which their speed is halved. Takes a number from 1 up."""
