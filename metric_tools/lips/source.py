"""Who speaks: for each line, whether the mouth that agrees with it is in the right face."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from metric_tools.contract import LOWEST_SCORE, Response
from metric_tools.lips import rule
from metric_tools.lips.features import FPS, Mouth
from metric_tools.lips.findings import POINTS, finding, greatest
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
    heard = [frames for role in roles if (frames := _frames(clip, role))]
    lag = rule.best_lag(clip.by_lag(heard), rule.SPEAKERS_LAG)
    verdicts = [_verdict(clip, role, people, lag) for role in roles if role.face]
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


def _verdict(clip: Comparison, role: Role, people: dict[Mouth, Person], lag: int) -> Verdict:
    if not (frames := _frames(clip, role)):
        return Verdict(role, clip.frames, 0, "is not heard")
    # A face is judged by the frames that show it, but by no fewer than a line must be seen in.
    totals: dict[Person, float] = defaultdict(float)
    shown: Counter[Person] = Counter()
    for part in split(frames):
        best: dict[Person, dict[int, float]] = defaultdict(dict)  # one may be shown twice at once
        for mouth, seen in clip.in_view(part):
            agreement, own = clip.agreement(mouth, seen, lag), best[people[mouth]]
            own |= {frame: max(agreement, own.get(frame, -1)) for frame in seen}
        for person, own in best.items():
            totals[person] += sum(own.values())
            shown[person] += len(own)
    needed = len(frames) * (1 - rule.OFF_SCREEN)
    agreements = {person: total / max(shown[person], needed) for person, total in totals.items()}
    speakers = rule.speakers(agreements, len(frames))
    if not speakers:
        return Verdict(role, frames, 0, "is spoken by no mouth that can be seen")
    if speakers == [role.face]:
        return Verdict(
            role,
            frames,
            min(1, shown[role.face] / needed),
            _right(role, shown[role.face] >= needed),
        )
    other = next(person for person in speakers if person != role.face)
    mouth = next(mouth for mouth, _ in clip.in_view(frames) if people[mouth] == other)
    name = other if isinstance(other, str) else "a face that matches no reference"
    if role.face in speakers:
        return Verdict(role, frames, 1 / len(speakers), f"is mouthed by {name} too", mouth)
    return Verdict(role, frames, 0, f"is spoken by {name}, and not by {role.face}", mouth)


def _right(role: Role, is_seen: bool) -> str:
    return f"is spoken by {role.face}" + ("" if is_seen else ", who is seen for only a part of it")
