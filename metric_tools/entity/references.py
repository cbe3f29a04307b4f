"""Reads and embeds each reference once, however many rows use it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metric_tools.contract import Sample
from metric_tools.entity import inference, life
from metric_tools.entity.appearance import (
    Box,
    Detections,
    Face,
    Picture,
    apart,
    assumed_body,
    faces_of_bodies,
    largest,
)
from metric_tools.entity.evidence import thumbnail
from metric_tools.entity.footage import is_blank
from metric_tools.entity.inference import Looks
from metric_tools.entity.networks import Networks
from metric_tools.entity.subjects import Reference, joined
from metric_tools.media import Video, read_image
from metric_tools.media.by_content import memoised_by_content
from metric_tools.protocols.multiref.roles import placeholders

CACHED_REFERENCES = 128  # under 1 MB each
LEAST_PERSON = 0.01  # share of the picture; a smaller figure is part of the landscape
SHEET_SIDE, SMALL_FACE = 1280, 0.1  # pixels; of the long side, under which faces are sought so
PANELS, LEAST_PANEL = 8, 0.02  # at most; share of the picture
PEER = 0.7  # of the main face's side
BYSTANDER = 0.6  # of the largest face's side; blurred ones look alike, and would outnumber it
VIDEO_FRAMES, VIDEO_VIEWS = 8, 3


class ReferenceLibrary:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._cached = memoised_by_content(CACHED_REFERENCES, self._read)

    def of(self, sample: Sample) -> dict[str, Reference]:
        """The sample's references by placeholder."""
        paths = placeholders(sample).items()
        return {name: self._cached(path, name.startswith("@Video")) for name, path in paths}

    def _read(self, path: str, is_video: bool) -> Reference:
        return self._video(Video(path)) if is_video else self._still(read_image(path))

    def _still(self, picture: Picture) -> Reference:
        networks, small = self._networks, thumbnail(picture)
        found, faces = networks.detect(picture), self._own_faces(picture)
        whole, *panels = networks.embed(
            [picture, *(b.crop(picture) for b in _panels(picture, found))]
        )
        gauge = networks.embedder.gauge
        views = [
            panel
            for n, panel in enumerate(panels)
            if gauge.similarity(panel, panels[:n] + panels[n + 1 :]) >= gauge.same
        ]
        kinds, sure = networks.embedder.kinds(whole), networks.detector.SURE_PERSON
        has_figure = any(box.share_of(picture) >= LEAST_PERSON for box in found.people)
        return Reference(
            Looks(gauge, [whole, *views]),
            inference.guess_picture(picture, found, faces, kinds, sure),
            faces=networks.looks_of(faces),
            heads=networks.heads(picture, found.heads[:1]),
            shows_person=has_figure or bool(faces),
            shows_several=bool(views),
            is_blank=is_blank(picture),
            thumbnails=[small],
            pattern=np.asarray(small.convert("L")),
            portraits=[life.portrait(picture, face.box) for face in faces],
        )

    def _own_faces(self, picture: Picture) -> list[Face]:
        """The views of whoever is shown most. The largest alone may be a close-up of the eyes."""
        faces = self._networks.faces(picture)
        if all(face.box.side < SMALL_FACE * max(picture.shape) for face in faces):
            faces = max(faces, self._networks.faces(picture, SHEET_SIDE), key=len)
        least = BYSTANDER * max((face.box.side for face in faces), default=0)
        views = (self._views(main, faces) for main in faces if main.box.side >= least)
        return max(views, key=lambda own: sum(map(_prominence, own)), default=[])

    def _views(self, main: Face, faces: Sequence[Face]) -> list[Face]:
        if (person := self._networks.looks_of([main])) is None:
            return []
        return [
            face
            for face in faces
            if person.similarity(face.vector)
            >= (
                person.gauge.same if face.box.side >= PEER * main.box.side else person.gauge.genuine
            )
        ]

    def _video(self, video: Video) -> Reference:
        """Its person, cut out of the frames that show them best: by their face, if any does."""
        frames = list(video.frames(sorted(set(video.even_indices(VIDEO_FRAMES)))))
        faces = [max(self._networks.faces(f), key=_prominence, default=None) for f in frames]
        shown = [(face, frame) for face, frame in zip(faces, frames, strict=True) if face]
        if shown:
            crops = [self._body(frame, face) for face, frame in self._of_one_person(shown)]
        else:
            found = [(self._networks.detect(frame), frame) for frame in frames]
            peopled = [pair for pair in found if pair[0].people]  # a title card is nobody
            crops = [
                largest(own.people or own.characters or [Box.whole(frame)], 1)[0].crop(frame)
                for own, frame in (peopled or found)
            ]
            crops = crops[:: -(-len(crops) // VIDEO_VIEWS)]
        stills = [self._still(crop) for crop in crops]
        shows_person = any(still.shows_person for still in stills)
        return replace(
            stills[0],
            wholes=Looks(stills[0].wholes.gauge, [v for s in stills for v in s.wholes.vectors]),
            guess=inference.guess_video([s.guess for s in stills], shows_person=shows_person),
            faces=joined(still.faces for still in stills),
            heads=joined(still.heads for still in stills),
            shows_person=shows_person,
            is_blank=all(still.is_blank for still in stills),
            thumbnails=[small for still in stills for small in still.thumbnails],
            portraits=[portrait for still in stills for portrait in still.portraits],
        )

    def _of_one_person(self, shown: Sequence[tuple[Face, Picture]]) -> list[tuple[Face, Picture]]:
        """The best views of whoever is seen most."""
        groups = [
            [pair for pair in shown if person.similarity(pair[0].vector) >= person.gauge.same]
            for face, _ in shown
            if (person := self._networks.looks_of([face]))
        ]
        most = max(groups, key=lambda group: sum(_prominence(face) for face, _ in group))
        return sorted(most, key=lambda pair: _prominence(pair[0]), reverse=True)[:VIDEO_VIEWS]

    def _body(self, frame: Picture, face: Face) -> Picture:
        people = self._networks.detect(frame).people
        own = [people[body] for body in faces_of_bodies(people, [face.box])]
        return (own[0] if own else assumed_body(face.box, frame)).crop(frame)


def _prominence(face: Face) -> float:
    return face.box.side * (1 + face.clarity)


def _panels(picture: Picture, found: Detections) -> list[Box]:
    """What may be the views on a sheet: two or more things, side by side."""
    shares = ((box, box.share_of(picture)) for box in found.things)
    boxes = apart(box for box, share in shares if LEAST_PANEL <= share <= 1 / 2)[:PANELS]
    return boxes if len(boxes) > 1 else []
