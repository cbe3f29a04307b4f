"""Draws the rows to probe, and finds in the manifest what a change needs for each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from metric_tools import contract
from metric_tools.contract import Effect, Unscored
from metric_tools.media import Video, has_sound
from metric_tools.media.sound import read_track
from metric_tools.protocols.multiref import dialogue
from metric_tools.protocols.multiref.intent import intended
from metric_tools.storage.store import digest
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample, as_list
from multiref_compass.probe.needs import Need

SHORTEST_SHIFTED = 2  # seconds
MOTION_FRAMES = 8
# A picture moves if this share of its values changes by more than a codec's noise would.
MOVING_SHARE, MOVING_LEVELS = 0.001, 12
_UNLESS_ASKED = {
    Need.MOTION_WANTED: Effect.STILLNESS,
    Need.STEADY_LIGHT: Effect.FLICKER,
    Need.ONE_SHOT: Effect.CUTS,
    Need.NO_TEXT: Effect.TEXT,
}


@dataclass(frozen=True)
class Sound:
    seconds: float
    channels: int


@dataclass(frozen=True)
class Material:
    """The files, beside the clip, that go into a copy."""

    other: str = ""  # whose picture or sound takes the place of the clip's
    images: tuple[str, ...] = ()
    videos: tuple[str, ...] = ()
    voices: tuple[str, ...] = ()

    def files(self) -> list[str]:
        return [*as_list(self.other), *self.images, *self.videos, *self.voices]


class Rows:
    """A manifest in a seeded order. A file is opened only when its row is considered."""

    def __init__(
        self,
        samples: Sequence[Sample],
        seed: int,
        digests: FileDigests,
        make: Callable[[str], None] = lambda path: None,
    ) -> None:
        """`make` brings a clip that lies in parts into being, before it is opened."""
        self._samples = sorted(samples, key=lambda s: digest([seed, s.sample_id, s.model_name]))
        self._digests = digests
        self.passed_over: dict[int, str] = {}  # why, by row
        self._fault, self._sound = cache(partial(_fault, make)), cache(partial(_sound, make))
        self._moves = cache(_moves)

    def draw(self, count: int, is_scored: Callable[[Sample], bool]) -> list[Sample]:
        """Different clips that can be read, spread over the prompts and the models."""
        waiting: dict[str, list[Sample]] = defaultdict(list)
        for sample in self._samples:
            waiting[sample.model_name].append(sample)
        drawn: dict[str | None, Sample] = {}
        prompts, models = Counter[str](), Counter[str]()
        while waiting and len(drawn) < count:
            model = min(waiting, key=models.__getitem__)
            rows, least = waiting[model], None
            for index, row in enumerate(rows):  # the first of the prompts drawn least
                if least is None or prompts[row.sample_id] < prompts[rows[least].sample_id]:
                    least = index
                if not prompts[row.sample_id]:
                    break
            sample = rows.pop(least or 0)
            if not rows:
                del waiting[model]
            if not self._digests.exists(sample.video_path):
                continue  # the manifest's check has named it
            if not is_scored(sample) or self._digests.of(sample.video_path) in drawn:
                continue
            if fault := self._fault(sample.video_path):
                self.passed_over[sample.row] = fault
                continue
            drawn[self._digests.of(sample.video_path)] = sample
            prompts[sample.sample_id] += 1
            models[model] += 1
        return sorted(drawn.values(), key=lambda sample: sample.row)

    def material(self, sample: Sample, needs: Sequence[Need]) -> Material | Need:
        """Or else the first need that is not met. Raises Unscored if the row's files are bad."""
        other = ""
        for need in needs:
            found = self._find(sample, need)
            if not found:
                return need
            other = found if isinstance(found, str) else other
        voices = tuple(filter(self._sound, _voices(sample))) if Need.NEW_SOUND in needs else ()
        if Need.REFERENCES in needs:
            images, videos = sample.reference_image_paths, sample.reference_video_path
            return Material(other, images, videos, voices)
        return Material(other, voices=voices)

    def _find(self, sample: Sample, need: Need) -> bool | str:
        """Whether the need is met; or the file that meets it."""
        path = sample.video_path
        match need:
            case Need.MOTION:
                return self._moves(path)
            case Need.MOTION_WANTED | Need.STEADY_LIGHT | Need.ONE_SHOT | Need.NO_TEXT:
                return _UNLESS_ASKED[need] not in _intended(sample)
            case Need.SOUND:
                return self._sound(path) is not None
            case Need.STEREO:
                return (sound := self._sound(path)) is not None and sound.channels == 2
            case Need.LENGTH:
                sound = self._sound(path)
                return sound is not None and sound.seconds >= SHORTEST_SHIFTED
            case Need.SOUND_WANTED:
                speech = _lines(sample) if sample.has_speech is None else sample.has_speech
                is_wanted = sample.has_sound is not False and Effect.SILENCE not in _intended(
                    sample
                )
                return bool(is_wanted or speech or sample.has_music)
            case Need.LINE:
                return bool(_lines(sample))
            case Need.REFERENCES:
                return bool(_references(sample))
            case Need.PICTURE:
                return bool(sample.reference_image_paths)
            case Need.NEW_SOUND:
                return not sample.sound_given
            case Need.VOICE:
                return next((voice for voice in _voices(sample) if self._sound(voice)), "")
            case Need.OTHER_VOICE:
                others = (r for r in self._after(sample) if self._differ(_voices, sample, r))
                return next(filter(self._is_heard, (_voices(row)[0] for row in others)), "")
            case Need.OTHER_PICTURE:
                return self._other_clip(sample, lambda row: True)
            case Need.OTHER_SUBJECT:
                return self._other_clip(sample, partial(self._differ, _references, sample))
            case Need.OTHER_SOUND:
                lines = _lines(sample)
                return self._other_clip(
                    sample, lambda row: not lines & _lines(row) and self._is_heard(row.video_path)
                )

    def _after(self, sample: Sample) -> list[Sample]:
        """The other rows, from this one on, so that not every clip borrows from the same."""
        place = next(index for index, row in enumerate(self._samples) if row is sample)
        return self._samples[place + 1 :] + self._samples[:place]

    def _other_clip(self, sample: Sample, fits: Callable[[Sample], bool]) -> str:
        """That of the next row that has another prompt, and fits; or nothing."""
        own, words = self._digests.of(sample.video_path), _words(sample.prompt)
        for row in self._after(sample):
            if (
                row.sample_id != sample.sample_id
                and _words(row.prompt) != words
                and fits(row)
                and self._digests.of(row.video_path) not in (own, None)
                and not self._fault(row.video_path)
            ):
                return row.video_path
        return ""

    def _differ(self, files: Callable[[Sample], list[str]], one: Sample, other: Sample) -> bool:
        """Both have such files, and share none, under whatever name."""
        ours, theirs = ({self._digests.of(path) for path in files(row)} for row in (one, other))
        return bool(theirs) and None not in theirs and not ours & theirs

    def _is_heard(self, path: str) -> bool:
        try:
            return self._sound(path) is not None
        except Unscored:  # a row that cannot lend is no fault of the row that borrows
            return False


def _intended(sample: Sample) -> frozenset[Effect]:
    asked = sample.model_dump(include={"prompt", "chinese_prompt", "intended"})
    return intended(contract.Sample.model_validate(asked))


def _references(sample: Sample) -> list[str]:
    return [*sample.reference_image_paths, *sample.reference_video_path]


def _voices(sample: Sample) -> list[str]:
    return as_list(sample.reference_audio_path)


def _lines(sample: Sample) -> set[str]:
    if sample.spoken_lines is not None:
        return {_words(line["text"]) for line in sample.spoken_lines}
    return {_words(line.text) for line in dialogue.spoken_lines(sample.prompt)}


def _words(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _fault(make: Callable[[str], None], path: str) -> str:
    try:
        make(path)
        Video(path)
    except Unscored as error:
        return error.reason
    return ""


def _sound(make: Callable[[str], None], path: str) -> Sound | None:
    make(path)
    track = read_track(path)
    if track is None or not has_sound(path):
        return None
    channels, length = track.samples.shape
    return Sound(length / track.rate, channels)


def _moves(path: str) -> bool:
    video = Video(path)
    frames = video.frames(video.even_indices(MOTION_FRAMES))
    first = next(frames).astype(np.int16)
    return any((np.abs(frame - first) > MOVING_LEVELS).mean() > MOVING_SHARE for frame in frames)
