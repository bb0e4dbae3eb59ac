"""A progress bar for calls that take long."""

import sys
import time
from typing import Any, Self

from tqdm import tqdm

_DELAY_SECONDS = 1.0


class Progress:
    """The extension module calls it while it works. By default it shows on a terminal and in a notebook."""

    __slots__ = ("_bar", "_began", "_is_wanted", "_unit")

    def __init__(self, unit: str, is_wanted: bool | None) -> None:
        self._unit, self._is_wanted, self._began = unit, is_wanted, time.monotonic()
        self._bar: tqdm[Any] | None = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif total and time.monotonic() - self._began > _DELAY_SECONDS:
            is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
            is_watched = is_notebook or (sys.stderr is not None and sys.stderr.isatty())
            if is_watched if self._is_wanted is None else self._is_wanted:
                self._bar = tqdm(initial=done, total=total, unit=self._unit, leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
