"""Calls `multiref-compass serve` for rewards, with the standard library alone.

The names in `__all__` are the API (docs/service.md); every submodule is private.
"""

from .client import Client
from .results import Result, save_table
from .transport import ScoringError

__all__ = ["Client", "Result", "ScoringError", "save_table"]
