"""Follows the faces of a clip, once for `entity_fidelity` and `face_identity` together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean

import cv2
import numpy as np
from PIL import Image

from metric_tools.contract import Effect
from metric_tools.entity import life, marks, tracks
from metric_tools.entity.appearance import Box, Face, Grey, Picture
from metric_tools.entity.evidence import thumbnail
from metric_tools.entity.footage import Footage, survey
from metric_tools.entity.networks import Networks
from metric_tools.entity.subjects import Reference, Subject
from metric_tools.entity.tracks import Track
from metric_tools.media import Video
from metric_tools.protocols.multiref.identities import Identities, SeenFace

RATE, LEAST_MOMENTS, MOST_MOMENTS = 4, 8, 480  # a second; in a clip
GREY_SIDE = 640  # pixels, at most
WITHIN = 0.9  # of a face's box
LARGE_FACE = 0.5  # of the shorter side; if so large a face is alive, the picture is not still
SMALL_FACE = 64  # pixels; a ripple scrambles a smaller one, so the picture must be alive too


@dataclass(frozen=True)
class Followed:
    """Each list but the tracks has an entry for each moment."""

    footage: Footage
    greys: list[Grey]
    thumbnails: list[Image.Image]
    faces: list[list[Face]]
    tracks: list[Track]
    faint: list[Track]


def follow(networks: Networks, path: str, seed: int, least_moments: int, by_face: bool) -> Followed:
    video = Video(path)
    moments = max(round(RATE * video.duration), LEAST_MOMENTS, least_moments)
    footage = survey(video, seed, min(moments, MOST_MOMENTS))
    greys, thumbnails, faces, faint = [], [], [], []
    for frame in footage.frames(video, range(len(footage.places))):
        greys.append(_grey(frame))
        thumbnails.append(thumbnail(frame))
        scale = greys[-1].shape[1] / frame.shape[1]
        found = networks.faces(marks.erased(frame, greys[-1]), faint=True) if by_face else []
        seen = [
            replace(face, is_marked=life.is_marked(greys[-1], face.box.scaled(scale)))
            for face in found
        ]
        faces.append([face for face in seen if not face.is_faint])
        faint.append([face for face in seen if face.is_faint])
    embedder, shots = networks.face_embedder, footage.timeline.shots
    linked = (tracks.link(own, shots, embedder.gauge) if embedder else [] for own in (faces, faint))
    return Followed(footage, greys, thumbnails, faces, *linked)


def _grey(frame: Picture) -> Grey:
    scale = min(1.0, GREY_SIDE / max(frame.shape))
    size = [max(1, round(side * scale)) for side in frame.shape[1::-1]]
    levels = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(levels, size, interpolation=cv2.INTER_AREA), np.uint8)


@dataclass
class Lives:
    """What is alive in a clip, worked out only where it is asked for."""

    clip: Followed
    asked: Collection[Effect]
    references: Collection[Reference]
    _picture: list[float] = field(default_factory=list)
    _tracks: dict[int, dict[int, float]] = field(default_factory=dict)

    def of_picture(self) -> list[float]:
        if not self._picture:
            self._picture = self.clip.footage.life(self.asked)[self.clip.footage.places].tolist()
        return self._picture

    def of_track(self, number: int) -> dict[int, float]:
        if number not in self._tracks:
            track = self.clip.tracks[number]
            self._tracks[number] = dict(zip(track, self._measure(track), strict=True))
        return self._tracks[number]

    def is_face_alive(self, moment: int, within: Box) -> bool:
        return any(
            moment in track
            and track[moment].box.overlap(within) > WITHIN
            and track[moment].box.area < within.area
            and self.of_track(number)[moment] > 1 / 2
            for number, track in enumerate(self.clip.tracks)
        )

    def _measure(self, track: Track) -> list[float]:
        footage, greys = self.clip.footage, [self.clip.greys[moment] for moment in track]
        if Effect.STILLNESS in self.asked or len(track) < life.LEAST_MOMENTS:
            return [self.of_picture()[moment] for moment in track]
        scale, drawn = greys[0].shape[1] / footage.picture.width, Effect.ANIMATION in self.asked
        boxes = [face.box.scaled(scale) for face in track.values()]
        portraits = [portrait for one in self.references for portrait in one.portraits]
        stretches = life.of_face(greys, boxes, portraits, drawn=drawn)
        moments, lives = iter(track), []
        is_small = fmean(box.side for box in boxes) < SMALL_FACE
        is_large = fmean(box.side for box in boxes) >= LARGE_FACE * min(greys[0].shape)
        places = [footage.places[moment] for moment in track]
        most = 1 - float(footage.watched.still[places].min()) if is_large else 1
        for n, (own, length) in enumerate(stretches):
            # In a living picture a listener may rest for a while, and a drawing for long.
            near = max(alive for alive, _ in stretches[max(0, n - 1) : n + 2])
            near = max(stretches)[0] if drawn else near
            for moment in islice(moments, length):
                alive = 0 if is_small else own
                if alive < near:
                    alive = max(alive, min(near, self.of_picture()[moment]))
                frozen = 0 if drawn else footage.frozen[footage.places[moment]]
                lives.append(min(alive, most, 1 - frozen))
        return lives


def identities(people: Sequence[Subject], clip: Followed, lives: Lives) -> Identities:
    faces = [person.faces for person in people if person.faces]
    owners = tracks.recognise(clip.tracks, faces, lambda t: fmean(lives.of_track(t).values()))
    seen = []
    for t, track in enumerate(clip.tracks):
        alike = [tracks.similarity(track, person) for person in faces]
        # A clone or a photograph has a name too, if it is plainly of that person.
        plain = [p for p, person in enumerate(faces) if alike[p] >= person.gauge.genuine]
        owner = owners.get(t, max(plain, key=alike.__getitem__, default=None))
        seen += [
            SeenFace(
                time=clip.footage.timeline.times[moment],
                box=clip.footage.on_screen(face.box),
                reference="" if owner is None else people[owner].entity.references[0],
            )
            for moment, face in track.items()
        ]
    groups = [person.entity.references for person in people]
    return Identities(
        references=[name for group in groups for name in group],
        faces=sorted(seen, key=lambda face: (face.time, face.box)),
        same_person={other: first for first, *others in groups for other in others},
    )
