"""Times a command of ours beside one that it is compared with."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .measure import Failure, Process, Row, run_process


@dataclass
class Command:
    program: Path
    arguments: str
    switches: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join([*map("=".join, self.switches.items()), self.program.name, self.arguments])


def take_turns(commands: list[Command], repeats: int, timeout: int) -> list[list[Process]]:
    """The runs of each command."""
    runs = defaultdict(list)
    for nth, command in list(enumerate(commands)) * repeats:
        process = run_process([str(command.program), *command.arguments.split()], timeout, command.switches)
        if process.error:
            raise Failure(f"{command} {process.error}")
        runs[nth].append(process)
    return list(runs.values())


def compare(own: Command, other: Command | None, repeats: int, timeout: int) -> Row:
    runs = take_turns([own, other] if other else [own], repeats, timeout)
    seconds = [median(process.seconds for process in processes) for processes in runs]
    peaks = [median(process.peak_mib for process in processes) for processes in runs]
    return {
        "run": str(own),
        "seconds": seconds[0],
        "peak_mib": peaks[0],
        "beside": str(other or ""),
        "its_seconds": seconds[1] if other else None,
        "its_peak_mib": peaks[1] if other else None,
        "ratio": seconds[0] / seconds[1] if other else None,
    }
