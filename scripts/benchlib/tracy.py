"""Builds a model with the client that speaks the protocol of the installed Tracy."""

import re
import subprocess
from pathlib import Path

from . import cargo
from .measure import Failure

# For each release of Tracy, the version of the crate tracy-client that it can connect to.
CLIENTS = {
    "0.15.0": "0.19.1",
    "0.14.1": "0.19.0",
    "0.14.0": "0.18.5",
    "0.13": "0.18.4",
}


def release_of(usage: str) -> str:
    """The release of Tracy, given what `tracy-capture --help` prints. Before 0.14 it has no version."""
    stated = re.search(r"tracy-capture (\d+\.\d+\.\d+)", usage)
    release = stated[1] if stated else "0.13"
    if release not in CLIENTS:
        raise Failure(f"there is no client for Tracy {release}; install one of {', '.join(CLIENTS)}")
    return release


def build(package: str, release: str) -> Path:
    """Gives the model's program. Cargo.lock is left as it was."""
    lock = cargo.ROOT / "Cargo.lock"
    before = lock.read_bytes()
    try:
        select = ["cargo", "update", "--quiet", "tracy-client", "--precise", CLIENTS[release]]
        if subprocess.run(select, cwd=cargo.ROOT, check=False).returncode != 0:
            raise Failure(f"the client for Tracy {release} could not be selected; cargo says why above")
        binaries = cargo.build([package], features="trace_tracy")
    finally:
        lock.write_bytes(before)
    if len(binaries) != 1:
        raise Failure(f"{package} has {len(binaries)} binaries; give a model, which has one")
    return binaries.popitem()[1]
