"""VideoAutoBench's points and its number of frames, which the runner and the judge both need."""

from typing import Literal

MAX_FRAMES = 128

Mode = Literal["selected", "rejected"]  # which of a question's two references is the opponent
Outcome = Literal["win", "tie", "loss"]  # for the tested model

# A tie with an answer that people turned down earns nothing.
POINTS: dict[Mode, dict[Outcome, float]] = {
    "selected": {"win": 1, "tie": 0.5, "loss": 0},
    "rejected": {"win": 1, "tie": 0, "loss": 0},
}


def frame_count(duration: float, most: int = MAX_FRAMES) -> int:
    """One for each whole second, up to the limit."""
    return max(1, min(most, int(duration)))


def outcome(better: str, *, swapped: bool = False) -> Outcome:
    """`better` is A, B or tie. The tested answer is B, unless the order is swapped."""
    if better == "tie":
        return "tie"
    return "win" if better == ("A" if swapped else "B") else "loss"
