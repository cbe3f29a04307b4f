"""Prepares a clip's sampled frames for the networks: without bars, and with copies covered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from metric_tools.entity import copies, rule, shots
from metric_tools.entity.boxes import Box, Picture
from metric_tools.entity.placements import Original, placements
from metric_tools.media import Video


@dataclass(frozen=True)
class CountedFrames:
    video: Video
    pasted: list[tuple[int, list[Box]]]  # each frame that counts: its index, and the copies in it
    picture: Box  # within the bars
    copied: list[str]  # the placeholders of the references that are pasted in

    def frames(self) -> Iterator[tuple[Picture, bool]]:
        """Each frame, and whether part of it is covered. Decoded again, to bound the memory."""
        decoded = self.video.frames(index for index, _ in self.pasted)
        for frame, (_, boxes) in zip(decoded, self.pasted, strict=True):
            yield self.picture.crop(copies.covered(frame, boxes)), bool(boxes)


def view(video: Video, count: int, originals: Mapping[str, Sequence[Original]]) -> CountedFrames:
    indices = video.even_indices(count)
    names = [name for name, own in originals.items() for _ in own]
    wanted = [original for own in originals.values() for original in own]
    levels, found = [], []
    for frame in video.frames(indices):
        levels.append(shots.line_levels(frame))
        found.append(placements(wanted, frame))

    by_original = [copies.unmoving(frames) for frames in zip(*found, strict=True)]
    by_frame = [[box for frames in by_original for box in frames[n]] for n in range(count)]
    counted = rule.counted_frames([bool(boxes) for boxes in by_frame])
    copied = [
        name
        for name, frames in zip(names, by_original, strict=True)
        if any(frames[n] for n in counted)
    ]
    return CountedFrames(
        video,
        pasted=[(indices[n], by_frame[n]) for n in counted],
        picture=shots.inside_bars([levels[n] for n in counted]),
        copied=list(dict.fromkeys(copied)),
    )
