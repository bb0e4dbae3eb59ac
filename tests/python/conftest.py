"""The tests need the wheels of `village`, in this folder, and of `wolfsheepgrass`. `.ci/python` builds them."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
