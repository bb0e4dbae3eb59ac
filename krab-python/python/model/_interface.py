"""The names that the package exports."""

import inspect

from . import _options
from ._description import MODEL, PACKAGE, parameter_help
from ._errors import ModelError, ModelWarning
from ._experiments import calibrate, infer, run_many, sensitivity, sweep
from ._files import Tables
from ._findings import Calibration, Findings, Inference, Sensitivity, Sweep
from ._help import EXPERIMENTS, SETTINGS, describe
from ._options import Parameters
from ._run import Run, run
from ._simulation import Simulation
from ._stub import warn_if_outdated

__all__ = [
    "Calibration",
    "Findings",
    "Inference",
    "ModelError",
    "ModelWarning",
    "Parameters",
    "Run",
    "Sensitivity",
    "Simulation",
    "Sweep",
    "Tables",
    "calibrate",
    "infer",
    "run",
    "run_many",
    "sensitivity",
    "sweep",
]

__doc__ = f"""The agent-based model `{MODEL}`.

`run` makes one run, and `Simulation` makes one step by step. `run_many`, `sweep`, `sensitivity`, `calibrate`
and `infer` make many, on all cores. `python -m {PACKAGE} --help` shows the command line.

{parameter_help()}
"""

describe(run, _options.RunOptions, SETTINGS)
describe(Simulation.__init__, _options.Settings, SETTINGS)
describe(Simulation.set, None)
describe(run_many, _options.ReplicatedOptions, EXPERIMENTS, SETTINGS)
describe(sweep, _options.SweepOptions, EXPERIMENTS, SETTINGS)
describe(sensitivity, _options.SensitivityOptions, EXPERIMENTS, SETTINGS)
describe(calibrate, _options.CalibrationOptions, EXPERIMENTS, SETTINGS)
describe(infer, _options.InferenceOptions, EXPERIMENTS, SETTINGS)
Simulation.__doc__ = f"{inspect.getdoc(Simulation)}\n\n{Simulation.__init__.__doc__}"

# Pickles and tracebacks then have the public names, whichever file defines them.
for _name in __all__:
    globals()[_name].__module__ = PACKAGE

warn_if_outdated()
