"""Score generated audio-video and rank the generators.

The names in `__all__` are the Python API (docs/running.md); every submodule is private.
"""

from multiref_compass.api import Evaluation, Scorer, compare, evaluate, rank
from multiref_compass.errors import InputError

__all__ = ["Evaluation", "InputError", "Scorer", "compare", "evaluate", "rank"]
