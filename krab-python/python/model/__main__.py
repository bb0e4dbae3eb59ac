"""The model's command line."""

import signal
import sys
from pathlib import Path

from ._description import PACKAGE
from ._native import command_line
from ._stub import stub


def main() -> int:
    if sys.argv[1:] == ["--write-stub"]:
        Path(f"{PACKAGE}.pyi").write_text(stub(), "utf-8", newline="\n")
        print(f"wrote {PACKAGE}.pyi, which belongs beside pyproject.toml")
        return 0
    # Python's own handler would not run until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command_line([PACKAGE, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
