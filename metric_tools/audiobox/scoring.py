"""From what was found in a track to each axis's score, with the findings that explain it."""

from pydantic import BaseModel

from metric_tools.audiobox import rule
from metric_tools.contract import LEAST_COST, POINTS, Finding, Response, costliest

_RATED = {"PQ": "production quality", "CE": "enjoyment", "CU": "usefulness"}


class Heard(BaseModel):
    """A cost here is a share of what the rating earns."""

    seconds: float
    ratings: dict[str, float]  # of what can be heard
    unasked_music: float = 0  # parts of the sound
    faults: list[Finding] = []  # stretches that are clipped or noisy
    elsewhere: dict[str, float] = {}  # the ratings without those stretches
    shortfalls: list[Finding] = []  # sound that is owed


class Rated(BaseModel):
    """What the other axes read of `audio_quality`'s details."""

    CE: float
    CU: float
    PC: float
    PQ: float
    heard: Heard
    given: Heard | None = None  # the track that the clip had to keep
    flags: list[str] = []


def scored(axis: str, rated: Rated) -> Response:
    share, findings = _share(axis, rated.heard)
    if rated.given and axis != "PC":  # its faults are not the generator's, and none can better it
        bar = _share(axis, rated.given)[0]
        lost = 1 - share / bar if share < bar else 0.0
        findings = [_times(finding, lost / (1 - share)) for finding in findings if lost]
        share = 1 - lost
    findings = costliest((_times(finding, POINTS) for finding in findings), LEAST_COST)
    details = {"findings": [finding.model_dump() for finding in findings]}
    good = "as good as the given track" if rated.given else "good"
    return Response.scored(
        rule.score(share),
        getattr(rated, axis),
        reason=str(findings[0]) if findings else f"The sound is {good}, and nothing was lost.",
        details=details | ({"flags": rated.flags} if rated.flags else {}),
    )


def _share(axis: str, heard: Heard) -> tuple[float, list[Finding]]:
    """The findings' costs make up the rest."""
    rating, findings = heard.ratings[axis], []
    if axis == "PC":
        share = rule.richness(rating, heard.ratings["PQ"])
        what = f"the sound's complexity is rated {rating:.1f} of 10"
        kinds, losses = {what: "the sound has few parts"}, {what: 1 - share}
        due_to_faults = 0.0
    else:
        plain, share = rule.earned(axis, rating), rule.earned(axis, rating, heard.unasked_music)
        rating = max(rating, heard.elsewhere.get(axis, rating))
        due_to_faults = rule.earned(axis, rating) - plain
        best = rule.SCALES[axis][1] + rule.TO_STUDIO
        what = f"the sound's {_RATED[axis]} is rated {rating:.1f}, where a studio's is {best}"
        kinds = {what: f"the sound's {_RATED[axis]} is below a studio's"}
        losses = {
            what: 1 - plain - due_to_faults,
            "part of the rating is due to music that was not asked for": plain - share,
        }
    for what, loss in losses.items():
        kind, cost = kinds.get(what, ""), max(0.0, loss)
        findings.append(Finding(start=0, end=heard.seconds, what=what, cost=cost, kind=kind))
    if faulty := sum(fault.cost for fault in heard.faults):
        findings += [_times(fault, share + due_to_faults / faulty) for fault in heard.faults]
        share *= 1 - faulty
    findings += [_times(shortfall, share) for shortfall in heard.shortfalls]
    return share * max(0.0, 1 - sum(shortfall.cost for shortfall in heard.shortfalls)), findings


def _times(finding: Finding, factor: float) -> Finding:
    return finding.model_copy(update={"cost": finding.cost * factor})
