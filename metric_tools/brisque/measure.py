"""Takes the measures that the rule needs from a clip that has been watched."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from metric_tools.brisque import rule
from metric_tools.brisque.faults import Fault
from metric_tools.contract import Effect
from metric_tools.damage import blocks, detail, lettering, motion, tones
from metric_tools.damage.watching import Frame, Seen, Watched, resized

FULL_SPAN, LEAST_SPAN = 160, 64  # levels; noise in a dimmer picture is measured as if turned up
CODING_NOISE = 0.3  # the sigma that rounding to whole levels leaves at any brightness
HALO = 0.05  # of a side; how far lettering reaches into the cells and bands around it
OVERLAYS = {
    "subtitles": "there are subtitles that were not asked for",
    "watermark": "there is a watermark",
}


@dataclass(frozen=True)
class Look:
    bands: detail.Bands
    tones: tones.Tones
    blockiness: float
    strokes: lettering.Strokes | None


def look(frame: Frame) -> Look:
    blockiness = blocks.blockiness(frame.grey)
    return Look(detail.bands(frame.small), tones.tones(frame.colour), blockiness, strokes(frame))


def strokes(frame: Frame) -> lettering.Strokes | None:
    """Of a drawn frame."""
    return lettering.strokes(resized(frame.grey, lettering.LINES)) if frame.is_drawn else None


def pictures(watched: Watched[Look], lines: Sequence[lettering.Lettering]) -> rule.Pictures:
    """So that nothing pasted hides blur, what never changes counts less, and lettering nothing."""
    looks = watched.seen
    weights = motion.broadened(motion.activity(watched.thumbnails))
    for line in lines:
        left, top, right, bottom = line.box
        around = max(0, left - HALO), max(0, top - HALO), right + HALO, bottom + HALO
        weights[lettering.cells_under(around, weights.shape)] = motion.LEAST_WEIGHT
    focuses = [detail.focus(one.bands, weights) for one in looks]
    spans = np.clip([one.tones.span for one in looks], LEAST_SPAN, FULL_SPAN)
    noise = np.array([one.bands.noise for one in looks])
    return rule.Pictures(
        lines=min(part.stop - part.start for part in watched.box),
        blur=np.array([one.blur for one in focuses]),
        slope=np.array([one.slope for one in focuses]),
        noise=noise + np.maximum(0, noise - CODING_NOISE) * (FULL_SPAN / spans - 1),
        blockiness=np.array([one.blockiness for one in looks]),
        contrast=np.array([one.tones.contrast for one in looks]),
        harshness=np.array([one.tones.harshness for one in looks]),
        garishness=np.array([one.tones.garishness for one in looks]),
    )


def motion_of(watched: Watched[Seen], asked: Set[Effect]) -> rule.Motion:
    thumbnails, rate = watched.thumbnails, watched.rate
    if Effect.STILLNESS in asked:
        still = np.zeros(len(thumbnails))
    elif Effect.ANIMATION in asked:  # which pans over drawings, and moves only a mouth
        still = motion.frozen(thumbnails, rate, motion.DRAWN_HOLD_SECONDS)
    else:
        still = np.maximum(motion.frozen(thumbnails, rate), watched.still)
    flicker = motion.flicker(thumbnails, rate, across_cuts=Effect.CUTS not in asked)
    blank, burnout = motion.blank(thumbnails), motion.burnout(thumbnails)
    steps = np.append(0, np.abs(motion.relighting(thumbnails)))
    return rule.Motion(rate, blank, still, flicker, burnout, steps)


def overlays(lines: Sequence[lettering.Lettering], frames: int, asked: Set[Effect]) -> list[Fault]:
    """A fault for each kind that is seen."""
    if Effect.TEXT in asked:
        return []
    faults: dict[str, Fault] = {}
    for line in lines:
        new = Fault(line.kind, OVERLAYS[line.kind], np.zeros(frames), True, line.box)
        faults.setdefault(line.kind, new).loss[line.frames] = rule.OVERLAY
    return list(faults.values())
