"""Finds each entity at each moment of a clip, and what that moment earns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from statistics import fmean

import numpy as np

from metric_tools.entity import doubles, rule, tracks
from metric_tools.entity.appearance import APART, Appearance, Box, Observation
from metric_tools.entity.doubles import Double
from metric_tools.entity.inference import Looks
from metric_tools.entity.subjects import Subject
from metric_tools.entity.tracks import Track

TURNED_AWAY = 1.0  # seconds, on either side of a sighting, for which a subject may be hidden
EXIT = 0.2  # of the frame: a subject last seen so near a side or the bottom has left
FOUND = 0.5  # of its best likeness in the clip: a box that has less holds something else


@dataclass(frozen=True)
class Timeline:
    """The moments at which a clip is looked at."""

    times: Sequence[float]  # seconds
    shots: Sequence[int]
    intact: Sequence[float]  # 0 where the picture is blank or smeared
    size: tuple[int, int]  # width, height


@dataclass(frozen=True)
class Credit:
    """What one moment earns a subject: the product of its factors."""

    box: Box | None = None  # None where the subject is not seen
    similarity: float = 0.0  # the network's own figure
    likeness: float = 0.0
    life: float = 1.0
    double: Double = field(default_factory=Double)
    intact: float = 1.0
    weight: float = 1.0

    @property
    def factors(self) -> dict[str, float]:
        return {
            "ruined": self.intact,
            "unlike" if self.box else "lost": self.likeness,
            "lifeless": self.life,
            self.double.cause: 1 - (1 - rule.CLONE_SHARE) * self.double.share,
        }

    @property
    def value(self) -> float:
        return prod(self.factors.values())


@dataclass(frozen=True)
class Account:
    """A subject in a clip. A moment at which it is rightly out of sight has no credit."""

    subject: Subject
    moments: Sequence[int]  # at which it was sought
    credits: dict[int, Credit] = field(default_factory=dict)  # in time order

    @property
    def sightings(self) -> dict[int, Credit]:
        return {moment: credit for moment, credit in self.credits.items() if credit.box}

    @property
    def presence(self) -> float:
        return len(self.sightings) / len(self.moments)

    @property
    def series(self) -> tuple[list[float], list[float]]:
        """The credits' values, and their weights."""
        credits = self.credits.values()
        return [credit.value for credit in credits], [credit.weight for credit in credits]

    @property
    def score(self) -> float:
        return rule.entity_score(*self.series, self.presence)

    def beside(self, double: Double) -> "Account":
        """With this double at every moment that has no greater one."""
        credits = {
            moment: replace(credit, double=double) if double.share > credit.double.share else credit
            for moment, credit in self.credits.items()
        }
        return replace(self, credits=credits)


def by_face(
    people: Sequence[Subject],
    followed: Sequence[Track],
    life: Callable[[int], Mapping[int, float]],
    frames: Mapping[int, Observation],
    timeline: Timeline,
    *,
    faint: Sequence[Track] = (),
    cuts_asked: bool,
    photograph_asked: bool = False,
) -> list[Account]:
    """`life` gives a track's life by moment. `frames` has the bodies, if those count."""
    faces = [person.faces for person in people if person.faces]
    owners = tracks.recognise(followed, faces, lambda t: fmean(life(t).values()))
    stand_ins = tracks.stand_ins(followed, faces, owners, timeline.shots)
    if cuts_asked:  # a shot of somebody else is then no fault
        stand_ins = {t: p for t, p in stand_ins.items() if p not in owners.values()}
    taken, accounts, moments = owners | stand_ins, [], range(len(timeline.times))
    spare = [(track, partial(life, t)) for t, track in enumerate(followed) if t not in taken]
    spare += [(track, partial(dict.fromkeys, track, 0.0)) for track in faint]
    for p, (person, face) in enumerate(zip(people, faces, strict=True)):
        seen, own_tracks = {}, [t for t, owner in taken.items() if owner == p]
        whole = {moment: shown for t in own_tracks for moment, shown in followed[t].items()}
        doubled = _doubles(whole, spare, face, timeline, photograph_asked)
        for t in own_tracks:
            bodies = _bodies(person, followed[t], frames) if face.gauge.body_weight else {}
            readings = [face.similarity(shown.vector) for shown in followed[t].values()]
            for (moment, shown), alike in zip(
                followed[t].items(), rule.settled(readings), strict=True
            ):
                own = face.gauge.likeness(alike)
                likeness = rule.with_body(own, bodies.get(moment, own), face.gauge.body_weight)
                alive = life(t)[moment] if likeness else 1.0
                credit = Credit(shown.box, alike, likeness, alive, doubled[moment])
                seen[moment] = replace(credit, weight=shown.clarity)
        known = {m: c.box for m, c in seen.items() if c.box and c.likeness >= FOUND}
        weight = fmean([credit.weight for credit in seen.values()] or [1])
        lost = dict.fromkeys(_owed(known, moments, timeline), Credit(weight=weight))
        accounts.append(_account(person, moments, lost | seen, timeline))
    return accounts


def _doubles(
    own: Track,
    spare: Sequence[tuple[Track, Callable[[], Mapping[int, float]]]],
    person: Looks,
    timeline: Timeline,
    photograph_asked: bool,
) -> dict[int, Double]:
    """Among the faces that are nobody's, each of which comes with its life."""
    seen: dict[int, Double] = {}
    for other, life in spare:
        if share := doubles.resemblance(own, other, person):
            large = 0 if photograph_asked else doubles.pasted_face(other, timeline.size)
            is_spoilt = doubles.is_obscured(own, other) or any(f.is_faint for f in other.values())
            lifeless = Double(share * large, "cloned" if is_spoilt else "pasted")
            for moment, alive in life().items():
                double = Double(share) if alive > 1 / 2 else lifeless
                seen[moment] = max(double, seen.get(moment, double))
    return doubles.throughout(seen, range(len(timeline.times)))


def by_looks(
    subjects: Sequence[Subject],
    frames: Mapping[int, Observation],
    life: Sequence[float],
    timeline: Timeline,
) -> list[Account]:
    """Figures take one box each; a thing, the box most like it; a scene, the frame.

    `life` is that of the whole picture at each moment, since these may stand still in it.
    """
    figures = [n for n, subject in enumerate(subjects) if subject.entity.role == "human"]
    groups = [figures] * bool(figures) + [[n] for n in range(len(subjects)) if n not in figures]
    best: list[dict[int, Credit]] = [{} for _ in subjects]
    for moment, frame in frames.items():
        for group in groups:
            rivals = [subjects[n] for n in group]
            for r, credit in _assign(rivals, getattr(frame, rivals[0].entity.role)).items():
                best[group[r]][moment] = replace(credit, life=life[moment])

    accounts = []
    for subject, credits in zip(subjects, best, strict=True):
        bar = FOUND * max((credit.likeness for credit in credits.values()), default=0)
        if subject.kind != "scene" and bar:
            known = {m: c.box for m, c in credits.items() if c.box and c.likeness >= bar}
            owed = _owed(known, list(frames), timeline)
            # Where it may be absent, a poor match fades out of the mean, so that no edge pays.
            credits = dict.fromkeys(owed, Credit()) | {
                m: c if m in known or m in owed else replace(c, weight=(c.likeness / bar) ** 2)
                for m, c in credits.items()
                if c.likeness or m in owed
            }
            credits |= {m: replace(c, box=None) for m, c in credits.items() if m not in known}
        accounts.append(_account(subject, list(frames), credits, timeline))
    return accounts


def _assign(rivals: Sequence[Subject], candidates: Sequence[Appearance]) -> dict[int, Credit]:
    pairs = {
        (r, c): credit
        for r, rival in enumerate(rivals)
        for c, candidate in enumerate(candidates)
        if (credit := _compare(rival, candidate))
    }
    taken = rule.one_to_one({pair: c.likeness + c.similarity for pair, c in pairs.items()})
    credits = {}
    for r, c in taken.items():
        own, gauge = candidates[c], rivals[r].wholes.gauge
        is_cloned = pairs[r, c].likeness >= FOUND and any(
            own.box.overlap(other.box) <= APART
            and gauge.similarity(other.whole, [own.whole]) >= gauge.clone
            for n, other in enumerate(candidates)
            if n not in taken.values()
        )
        double = Double(float(is_cloned and not rivals[r].comes_in_pairs))
        credits[r] = replace(pairs[r, c], double=double)
    return credits


def _compare(subject: Subject, candidate: Appearance) -> Credit | None:
    alike = subject.wholes.similarity(candidate.whole)
    likeness = subject.wholes.gauge.likeness(alike)
    if subject.heads:
        if candidate.head is None:  # on the body alone, a hidden head would beat a wrong one
            return None
        head = subject.heads.gauge.likeness(subject.heads.similarity(candidate.head))
        likeness = rule.with_body(head, likeness, rule.BODY_WEIGHT)
    return Credit(candidate.box, alike, likeness)


def _bodies(person: Subject, track: Track, frames: Mapping[int, Observation]) -> dict[int, float]:
    """The likeness of the body under a face at each moment, from the frames that show it."""
    known = {
        moment: person.wholes.gauge.likeness(person.wholes.similarity(body))
        for moment, face in track.items()
        if moment in frames and (body := frames[moment].bodies.get(face.box)) is not None
    }
    if not known:
        return {}
    return {m: float(np.interp(m, list(known), list(known.values()))) for m in track}


def _owed(known: Mapping[int, Box], moments: Sequence[int], timeline: Timeline) -> list[int]:
    """The moments at which a subject has vanished from a shot, for long and without leaving it."""
    owed = []
    for moment in moments:
        shot = [m for m in known if timeline.shots[m] == timeline.shots[moment]]
        last = max((m for m in shot if m < moment), default=None)
        if moment in known or last is None:
            continue
        x, y = np.divide(known[last].centre, timeline.size)
        away = min(abs(timeline.times[m] - timeline.times[moment]) for m in shot)
        if away > TURNED_AWAY and min(x, 1 - x, 1 - y) > EXIT:
            owed.append(moment)
    return owed


def _account(
    subject: Subject, moments: Sequence[int], credits: Mapping[int, Credit], timeline: Timeline
) -> Account:
    """A ruined moment always counts, so that ruining one never beats keeping it."""
    counted = {}
    for moment in moments:
        intact = timeline.intact[moment]
        if credit := credits.get(moment):
            weight = credit.weight + (1 - credit.weight) * (1 - intact)
            counted[moment] = replace(credit, intact=intact, weight=weight)
        elif intact < 1:
            counted[moment] = Credit(intact=0, weight=1 - intact)
    return Account(subject, moments, counted)
