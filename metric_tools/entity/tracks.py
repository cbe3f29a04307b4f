"""Follows faces through a clip, and gives each person their own."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from metric_tools.entity import rule
from metric_tools.entity.appearance import Face
from metric_tools.entity.inference import Looks

Track = dict[int, Face]  # by moment, in time order

REACH = 1.5  # in sides of the face: how far it may move before it is seen again
GROWTH = 2.0  # and by what factor it may grow or shrink
CLEAR = 0.5  # the clarity from which a face can say that it is somebody else


def link(faces: Sequence[Sequence[Face]], shots: Sequence[int], gauge: rule.Gauge) -> list[Track]:
    """By place, so that a face which turns away or turns into another stays in its track."""
    tracks: list[Track] = []
    for moment, seen in enumerate(faces):
        strengths = {}
        for t, track in enumerate(tracks):
            last = next(reversed(track))
            for f, face in enumerate(seen if shots[last] == shots[moment] else ()):
                old, new = track[last].box, face.box
                moved = math.dist(old.centre, new.centre) / max(old.side, new.side)
                alike = gauge.similarity(face.vector, [track[last].vector])
                is_other = (
                    alike < gauge.unrelated and min(face.clarity, track[last].clarity) >= CLEAR
                )
                is_near = moved <= REACH and 1 / GROWTH <= new.side / old.side <= GROWTH
                if is_near and not (is_other and moment > last + 1):
                    strengths[f, t] = gauge.likeness(alike) - moved - (moment > last + 1)
        taken = rule.one_to_one(strengths)
        for f, face in enumerate(seen):
            if f in taken:
                tracks[taken[f]][moment] = face
            else:
                tracks.append({moment: face})
    return tracks


def similarity(track: Track, person: Looks) -> float:
    faces = track.values()
    alike = [person.similarity(face.vector) for face in faces]
    return float(np.average(alike, weights=[face.clarity for face in faces]))


def recognise(
    tracks: Sequence[Track], people: Sequence[Looks], life: Callable[[int], float]
) -> dict[int, int]:
    """Track -> person. Nobody is in two places at once, and the living come before a photograph."""
    alive, strengths = cache(life), dict[tuple[int, int], float]()
    for p, person in enumerate(people):
        known = {t: similarity(track, person) for t, track in enumerate(tracks)}
        known = {t: alike for t, alike in known.items() if alike >= person.gauge.same}
        strengths |= {(t, p): alike for t, alike in known.items()}
    rivals = [p for _, p in strengths]
    has_rival = {t for t, p in strengths if rivals.count(p) > 1}
    owners: dict[int, int] = {}
    for t, p in sorted(
        strengths,
        key=lambda pair: (pair[0] not in has_rival or alive(pair[0]) > 1 / 2, strengths[pair]),
        reverse=True,
    ):
        own = (tracks[other] for other, owner in owners.items() if owner == p)
        if t not in owners and not any(tracks[t].keys() & other.keys() for other in own):
            owners[t] = p
    return owners


def stand_ins(
    tracks: Sequence[Track], people: Sequence[Looks], owners: dict[int, int], shots: Sequence[int]
) -> dict[int, int]:
    """Track -> person: in each shot that lacks a person, the stranger who is most like them.

    Somebody who is recognised in another shot may be out of this one, so only its lead stands in.
    """
    found: dict[int, int] = {}
    for shot in set(shots):
        here = [t for t, track in enumerate(tracks) if shots[next(iter(track))] == shot]
        size = {t: sum(face.box.side for face in tracks[t].values()) for t in here}
        lacking = set(range(len(people))) - {owners.get(t) for t in here}
        found |= rule.one_to_one(
            {
                (t, p): people[p].gauge.likeness(similarity(tracks[t], people[p])) * len(tracks[t])
                + rule.NEGLIGIBLE * size[t]
                for t in here
                for p in lacking
                if t not in owners and (p not in owners.values() or size[t] == max(size.values()))
            }
        )
    return found
