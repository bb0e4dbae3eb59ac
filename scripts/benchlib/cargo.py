"""Builds release binaries."""

import json
import subprocess
from pathlib import Path

from .measure import Failure

ROOT = Path(__file__).resolve().parents[2]


def build(packages: list[str], features: str = "", workspace: Path = ROOT) -> dict[str, Path]:
    """Gives the path of each binary by its name, wherever cargo has put it."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    command += [f"--package={package}" for package in packages] + [f"--features={features}"]
    built = subprocess.run(command, cwd=workspace, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise Failure("the build failed; cargo says why above")
    messages = map(json.loads, built.stdout.splitlines())
    return {m["target"]["name"]: Path(m["executable"]) for m in messages if m.get("executable")}
