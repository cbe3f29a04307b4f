"""Reads and embeds each reference once, however many rows use it."""

from dataclasses import dataclass

from PIL import Image

from metric_tools.contract import Sample
from metric_tools.entity import inference, shots, stills
from metric_tools.entity.appearance import Appearance, Picture
from metric_tools.entity.evidence import thumbnail
from metric_tools.entity.networks import Networks
from metric_tools.entity.placements import Original
from metric_tools.media import Video, read_image
from metric_tools.media.by_content import memoised_by_content
from metric_tools.protocols.multiref.roles import placeholders

CACHED_REFERENCES = 128  # about 1 MB for each view
LEAST_PERSON = 0.01  # share of the picture; a smaller figure is part of the landscape


@dataclass(frozen=True)
class View:
    appearance: Appearance
    thumbnail: Image.Image
    original: Original


@dataclass(frozen=True)
class Reference:
    views: list[View]  # a picture has one; a video has its best stills
    guess: inference.Guess  # counts only where no role is declared
    shows_person: bool
    is_blank: bool

    @property
    def shows_face(self) -> bool:
        return any(view.appearance.face is not None for view in self.views)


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
        found = self._networks.detect(picture)
        appearance = self._networks.portray(picture, found)
        kinds = self._networks.embedder.kinds(appearance.whole)
        guess = inference.guess_picture(picture, found, kinds, self._networks.detector.SURE_PERSON)
        has_figure = any(box.share_of(picture) >= LEAST_PERSON for box in found.people)
        return Reference(
            [View(appearance, thumbnail(picture), Original(picture))],
            guess,
            shows_person=has_figure or appearance.face is not None,
            is_blank=shots.is_blank(picture),
        )

    def _video(self, video: Video) -> Reference:
        indices = sorted(set(video.even_indices(stills.SAMPLES)))
        boxes, qualities, peopled = [], {}, []
        for n, frame in enumerate(video.frames(indices)):
            found = self._networks.detect(frame)
            boxes.append(stills.subject_box(found.people or found.characters, frame))
            qualities[n] = stills.crop_quality(boxes[n], frame)
            if found.people:
                peopled.append(n)
        # A sharp title card must not stand for the person.
        kept = sorted(stills.best_apart({n: qualities[n] for n in peopled} or qualities))
        frames = video.frames(indices[n] for n in kept)
        crops = [self._still(boxes[n].crop(f)) for n, f in zip(kept, frames, strict=True)]
        guess = inference.guess_video([crop.guess for crop in crops], shows_person=bool(peopled))
        return Reference(
            [view for crop in crops for view in crop.views],
            guess,
            shows_person=bool(peopled) or any(crop.shows_person for crop in crops),
            is_blank=all(crop.is_blank for crop in crops),
        )
