"""Times whole processes."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

Row = dict[str, str | float | None]


class Failure(Exception):
    """Ends a script with a message."""


@dataclass(frozen=True)
class Program:
    name: str
    model: str
    path: Path
    is_ours: bool


@dataclass(frozen=True)
class Case:
    model: str
    threads: int
    agents: int
    dim: int
    steps: int

    def positionals(self) -> list[str]:
        return [str(number) for number in (self.threads, self.agents, self.dim, self.steps)]


@dataclass
class Run:
    case: Case
    program: str
    seconds: float | None = None
    peak_mib: float | None = None
    step_seconds: float | None = None
    agent_steps: int | None = None
    neighbours: float | None = None
    error: str = ""

    def row(self) -> Row:
        fields = asdict(self)
        return fields.pop("case") | fields


def time_case(cases: list[Case], programs: list[Program], repeats: int, timeout: int) -> list[Run]:
    """Runs each program on each case of its model in turn, `repeats` times. A peer that fails drops out."""
    turns = [(case, program) for case in cases for program in programs if program.model == case.model]
    runs = []
    for _ in range(repeats):
        for case, program in list(turns):
            runs.append(run_once(case, program, timeout))
            if runs[-1].error:
                what = f"{program.name} {case.model} {' '.join(case.positionals())} {runs[-1].error}"
                if program.is_ours:
                    raise Failure(what)
                print(f"warning: {what}", file=sys.stderr)
                turns.remove((case, program))
    return runs


@dataclass(frozen=True)
class Process:
    """A process that has ended. `error` is empty if it succeeded."""

    seconds: float
    peak_mib: float
    printed: str
    error: str


def run_process(command: list[str], timeout: int, switches: dict[str, str] | None = None) -> Process:
    """Times a command, with `switches` added to its environment."""
    # In a folder of its own, as some peers write files where they run.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as out:
        environment = os.environ | (switches or {})
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out)
        alarm = threading.Timer(timeout, child.kill)
        alarm.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        finally:
            alarm.cancel()
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        printed = out.read()
    slow = f"took over {timeout} s; --timeout allows more"
    error = "" if child.returncode == 0 else slow if seconds >= timeout else f"exited with {child.returncode}"
    return Process(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), printed, error)


def run_once(case: Case, program: Program, timeout: int) -> Run:
    process = run_process([str(program.path), *case.positionals(), *(["--json"] if program.is_ours else [])], timeout)
    if process.error:
        return Run(case, program.name, error=process.error)

    run, printed = Run(case, program.name, process.seconds, process.peak_mib), process.printed
    if program.is_ours:
        result = json.loads(printed)
        run.step_seconds, run.agent_steps = result["step_seconds"], result["agent_steps"]
        run.neighbours = result["metrics"].get("neighbours")
    else:
        said = dict(re.findall(r"\b(agent_steps|neighbours)=(\d+(?:\.\d+)?)", printed))
        constant = case.agents * case.steps if case.model == "flockers" else None
        run.agent_steps = int(float(said["agent_steps"])) if "agent_steps" in said else constant
        run.neighbours = float(said["neighbours"]) if "neighbours" in said else None
    return run
