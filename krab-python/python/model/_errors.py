"""The package's exception and its warnings."""

import itertools
import sys
import traceback
import warnings

from ._description import PACKAGE


class ModelError(RuntimeError):
    """The model has panicked, or is declared wrongly."""


class ModelWarning(UserWarning):
    """Data were left out or filled in, runs have failed, or the model has a likely mistake."""


def warn(message: str) -> None:
    """Warns at the line that has called the package."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    ours = itertools.takewhile(lambda frame: frame.f_globals.get("__package__") == PACKAGE, frames)
    warnings.warn(message, ModelWarning, stacklevel=1 + len(list(ours)))
