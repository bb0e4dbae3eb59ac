"""Tables, and the machine they come from."""

import csv
import os
import platform
import re
import subprocess
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from statistics import median

from .measure import Row, Run
from .suites import OURS


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    rustc = subprocess.run(["rustc", "--version"], capture_output=True, text=True, check=True).stdout
    processor = named[1] if named else platform.machine()
    return f"{processor}, {cores()} cores, {memory:.0f} GiB, {platform.system()}, {rustc.split(' (')[0]}"


def summarise(runs: list[Run]) -> list[Row]:
    """A row of medians for each case and program."""
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.case, run.program].append(run)

    def middle(runs: list[Run], field: str) -> float | None:
        values = [getattr(run, field) for run in runs]
        return None if None in values else median(values)

    rows = []
    for (case, program), group in grouped.items():
        seconds, agent_steps = middle(group, "seconds"), middle(group, "agent_steps")
        times = sorted(run.seconds for run in group if seconds)
        rows.append(
            asdict(case)
            | {
                "program": program,
                "seconds": seconds,
                "least": times[0] if times else None,
                "most": times[-1] if times else None,
                "krab_over_this": middle(grouped[case, OURS], "seconds") / seconds if seconds else None,
                "step_seconds": middle(group, "step_seconds"),
                "agent_steps": agent_steps,
                "ns_per_agent_step": 1e9 * seconds / agent_steps if seconds and agent_steps else None,
                "neighbours": middle(group, "neighbours"),
                "peak_mib": middle(group, "peak_mib"),
                "error": group[-1].error,
            }
        )
    return rows


def write_csv(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def publish(folder: Path, name: str, rows: list[Row]) -> None:
    """Writes NAME.csv and prints it."""
    write_csv(folder / f"{name}.csv", rows)
    print(f"\n{name}\n{table(rows)}", flush=True)


def table(rows: list[Row]) -> str:
    def text(value: str | float | None) -> str:
        if isinstance(value, float):
            return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"
        return "" if value is None else str(value)

    columns = [[name, *(text(row[name]) for row in rows)] for name in rows[0]]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns if any(column[1:])]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded))
