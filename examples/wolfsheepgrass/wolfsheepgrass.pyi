# Written by `python -m wolfsheepgrass --write-stub`.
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
    sheep_share: float
    """The share of the first animals that are sheep. Takes a number from 0 to 1."""
    momentum: float
    """The chance that an animal keeps its heading. Takes a number from 0 to 1."""
    energy_cost: float
    """The energy that each step costs. Takes a number from 0 to 1000000000."""
    sheep_gain: float
    """The energy a sheep gets from a cell of grass. Takes a number from 0 to 1000000000."""
    wolf_gain: float
    """The energy a wolf gets from a sheep. Takes a number from 0 to 1000000000."""
    sheep_reproduce: float
    """A sheep's chance to breed in a step. Takes a number from 0 to 1."""
    wolf_reproduce: float
    """A wolf's chance to breed in a step. Takes a number from 0 to 1."""
    regrowth: int
    """The steps that grass takes to grow back. Takes a whole number from 1 to 60000."""
    hunt: typing.Literal["pairs", "counts"]
    """How wolves meet sheep. Both ways give the same run. Takes one of pairs, counts."""
