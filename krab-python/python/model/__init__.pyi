"""Stands in for a model's own stub while these files are type-checked. No wheel has it."""

from typing import TypedDict

class Parameters(TypedDict, total=False): ...
