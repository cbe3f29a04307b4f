"""Who speaks: for each line, whether the mouth that agrees with it is in the right face."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from metric_tools.contract import LOWEST_SCORE, POINTS, Response
from metric_tools.lips import rule
from metric_tools.lips.features import FPS, Mouth
from metric_tools.lips.findings import finding, greatest
from metric_tools.lips.matching import EDGE, Comparison, overlap, split
from metric_tools.lips.script import Role
from metric_tools.protocols.multiref.identities import Identities

Person = str | Mouth  # a reference's name, or the mouth of a stranger


@dataclass(frozen=True)
class Verdict:
    role: Role
    frames: range
    credit: float
    what: str  # goes on from the line
    mouth: Mouth | None = None  # that is at fault

    @property
    def clause(self) -> str:
        return f'"{self.role.line.text}" {self.what}'


def source_correctness(clip: Comparison, roles: Sequence[Role], identities: Identities) -> Response:
    people = {mouth: name_of(mouth, identities) or mouth for mouth in clip.mouths}
    verdicts = [_verdict(clip, role, people) for role in roles if role.face]
    findings = greatest(
        finding(v.frames, v.clause, POINTS * (1 - v.credit) / len(verdicts), v.mouth)
        for v in verdicts
    )
    left_out = [f'"{r.line.text}" is left out, as {r.why_not}.' for r in roles if not r.face]
    reason = str(findings[0]) if findings else "The right face speaks, and nothing was lost."
    details = {
        "items": [
            {
                "question": f'Does {v.role.face} say "{v.role.line.text}"?',
                "score": LOWEST_SCORE + POINTS * v.credit,
                "reason": f"It {v.what}.",
            }
            for v in verdicts
        ],
        "left_out": left_out,
        "findings": [finding.model_dump() for finding in findings],
    }
    share = fmean(verdict.credit for verdict in verdicts)
    return Response.of_share(share, reason=" ".join([reason, *left_out]), details=details)


def name_of(mouth: Mouth, identities: Identities) -> str:
    """The name that its face bears most often. Empty for a stranger."""
    votes: Counter[str] = Counter()
    for face in identities.faces:
        if (frame := int(face.time * FPS)) in mouth.frames:
            own = mouth.box(range(frame, frame + 1))
            if _holds_middle(own, face.box) and _holds_middle(face.box, own):
                votes[face.reference] += 1
    return max(votes, key=votes.__getitem__, default="")


def _holds_middle(box: Sequence[float], other: Sequence[float]) -> bool:
    return all(box[n] <= (other[n] + other[n + 2]) / 2 <= box[n + 2] for n in (0, 1))


def _frames(clip: Comparison, role: Role) -> range:
    start, end = role.line.start, role.line.end
    if start is None or end is None:
        return range(0)
    return overlap(range(round(start * FPS) - EDGE, round(end * FPS) + EDGE), clip.frames)


def _verdict(clip: Comparison, role: Role, people: dict[Mouth, Person]) -> Verdict:
    if not (frames := _frames(clip, role)):
        return Verdict(role, clip.frames, 0, "is not heard")
    needed = len(frames) * (1 - rule.OFF_SCREEN)
    matches, shown, evidence = {}, {}, {}
    for person in dict.fromkeys(people[mouth] for mouth, _ in clip.in_view(frames)):
        own = [mouth for mouth in clip.mouths if people[mouth] == person]
        activities = _by_frame(clip, own, frames, clip.activity)
        shown[person] = min(1, len(activities) / needed)
        # A face is judged by the frames that show it, but by no fewer than a line must be seen in.
        owed = max(len(activities), needed)
        if sum(activities) / owed >= rule.TALKING:
            by_lag = {
                lag: sum(_by_frame(clip, own, frames, partial(clip.agreement, lag=lag))) / owed
                for lag in range(-rule.SPEAKERS_LAG, rule.SPEAKERS_LAG + 1)
            }
            matches[person] = rule.speaking(by_lag, len(frames))
            evidence[person] = fmean(activities), max(by_lag.values()) * owed / len(activities)
    speakers = rule.speakers(matches)
    if not speakers:
        return Verdict(role, frames, 0, "is spoken by no mouth that can be seen")
    is_named = role.face in speakers
    sure = rule.spoke(*evidence[role.face], among_others=len(matches) > 1) if is_named else 0
    if speakers == [role.face]:
        what = "is spoken by" if sure == 1 else "is not plainly spoken by"
        partly = "" if shown[role.face] == 1 else ", who is seen for only a part of it"
        return Verdict(role, frames, sure * shown[role.face], f"{what} {role.face}{partly}")
    other = next(person for person in speakers if person != role.face)
    mouth = next(mouth for mouth, _ in clip.in_view(frames) if people[mouth] == other)
    name = other if isinstance(other, str) else "a face that matches no reference"
    if is_named:
        return Verdict(role, frames, sure / len(speakers), f"is mouthed by {name} too", mouth)
    return Verdict(role, frames, 0, f"is spoken by {name}, and not by {role.face}", mouth)


def _by_frame(
    clip: Comparison, own: Sequence[Mouth], frames: range, measure: Callable[[Mouth, range], float]
) -> list[float]:
    """For each frame that shows a person, the measure of their best mouth, if they have two."""
    best: dict[int, float] = {}
    for mouth, seen in (seen for part in split(frames) for seen in clip.in_view(part)):
        if mouth in own:
            value = measure(mouth, seen)
            best |= {frame: max(value, best.get(frame, value)) for frame in seen}
    return list(best.values())
