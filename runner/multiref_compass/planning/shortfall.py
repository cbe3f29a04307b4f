"""A clip that is far too short owes the rest, since showing less leaves less to find fault with.

The charge comes after the cache, so that adding a rival rescores nothing.
"""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from metric_tools.contract import LOWEST_SCORE, Finding, Response
from multiref_compass.runs.remarks import FLAGS, SHORT_CLIP

SHARE_OF_DURATION = 0.75  # generators round a length to their own counts of frames
# Generators differ widely in the lengths that they offer, so rivals set a lower bar.
SHARE_OF_RIVALS, MOST_FOR_RIVALS = 0.5, 3.0  # the second in seconds


class Shortfall(NamedTuple):
    seconds: float  # the clip's
    owed: float

    def charged(self, response: Response) -> Response:
        """The missing time counts as the lowest score. The raw score stays the back end's."""
        if response.score is None:
            return response
        cost = (response.score - LOWEST_SCORE) * (1 - self.seconds / self.owed)
        what = f"the clip has ended, though it must last {self.owed:.1f} s"
        finding = Finding(start=self.seconds, end=self.owed, what=what, cost=cost)
        added = {FLAGS: SHORT_CLIP, "findings": finding.model_dump()}
        details = dict(response.details)
        for key, entry in added.items():  # a user's tool may put anything there
            details[key] = [entry, *details[key]] if type(details.get(key)) is list else [entry]
        reason = f"{finding} Of the part that is there: {response.reason}"
        changes = {"score": response.score - cost, "details": details}
        return response.model_copy(
            update=changes | {"reason": reason if response.reason else str(finding)}
        )


def shortfall(seconds: float, duration: float | None, rivals: Sequence[float]) -> Shortfall | None:
    """A duration that was asked for overrules the lengths of the rivals' clips."""
    if duration:
        owed = SHARE_OF_DURATION * duration
    else:
        owed = min(SHARE_OF_RIVALS * median_low(rivals or [0]), MOST_FOR_RIVALS)
    return Shortfall(seconds, owed) if seconds < owed else None
