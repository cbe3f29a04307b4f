"""Takes the measures that the rule needs from a clip that has been watched."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from metric_tools.brisque import rule
from metric_tools.brisque.faults import Fault
from metric_tools.contract import Effect
from metric_tools.damage import blocks, detail, lettering, motion, tones
from metric_tools.damage.watching import Frame, Seen, Watched, resized

FULL_SPAN, LEAST_SPAN = 160, 64  # levels; noise in a dimmer picture is measured as if turned up
CODING_NOISE = 0.3  # the sigma that rounding to whole levels leaves at any brightness
OVERLAYS = {
    "subtitles": "there are subtitles that were not asked for",
    "watermark": "there is a watermark",
}


@dataclass(frozen=True)
class Look:
    bands: detail.Bands
    tones: tones.Tones
    blockiness: float | None  # of a drawn frame
    strokes: lettering.Strokes | None


def look(frame: Frame) -> Look:
    blockiness = blocks.blockiness(frame.grey) if frame.is_drawn else None
    return Look(detail.bands(frame.small), tones.tones(frame.colour), blockiness, strokes(frame))


def strokes(frame: Frame) -> lettering.Strokes | None:
    """Of a drawn frame."""
    return lettering.strokes(resized(frame.grey, lettering.LINES)) if frame.is_drawn else None


def pictures(watched: Watched[Look]) -> rule.Pictures:
    """What never changes counts less for blur, so that a pasted picture or logo hides none."""
    looks = watched.seen
    weights = motion.broadened(motion.activity(watched.thumbnails))
    focuses = [detail.focus(one.bands, weights) for one in looks]
    drawn = {n: one.blockiness for n, one in enumerate(looks) if one.blockiness is not None}
    spans = np.clip([one.tones.span for one in looks], LEAST_SPAN, FULL_SPAN)
    noise = np.array([one.bands.noise for one in looks])
    return rule.Pictures(
        lines=min(part.stop - part.start for part in watched.box),
        blur=np.array([one.blur for one in focuses]),
        slope=np.array([one.slope for one in focuses]),
        noise=noise + np.maximum(0, noise - CODING_NOISE) * (FULL_SPAN / spans - 1),
        blockiness=np.interp(np.arange(len(looks)), list(drawn), list(drawn.values())),
        contrast=np.array([one.tones.contrast for one in looks]),
        harshness=np.array([one.tones.harshness for one in looks]),
        garishness=np.array([one.tones.garishness for one in looks]),
    )


def motion_of(watched: Watched[Seen], asked: Set[Effect]) -> rule.Motion:
    thumbnails, rate = watched.thumbnails, watched.rate
    if Effect.STILLNESS in asked:
        still = np.zeros(len(thumbnails))
    elif Effect.ANIMATION in asked:  # which pans over drawings, and moves only a mouth
        still = motion.frozen(thumbnails, rate, rule.DRAWN_HOLD_SECONDS)
    else:
        still = np.maximum(motion.frozen(thumbnails, rate), watched.still)
    flicker = motion.flicker(thumbnails, rate, across_cuts=Effect.CUTS not in asked)
    return rule.Motion(rate, motion.blank(thumbnails), still, flicker, motion.burnout(thumbnails))


def overlays(by_frame: Sequence[lettering.Strokes | None], asked: Set[Effect]) -> list[Fault]:
    """A fault for each kind that is seen, from the strokes of the drawn frames."""
    if Effect.TEXT in asked:
        return []
    drawn = [(place, marks) for place, marks in enumerate(by_frame) if marks is not None]
    faults: dict[str, Fault] = {}
    for (first, before), (last, after) in pairwise(drawn):
        for line in lettering.lettering(before, after):
            new = Fault(line.kind, OVERLAYS[line.kind], np.zeros(len(by_frame)), True, line.box)
            # The first and last drawn frames stand for the clip's ends too.
            start, stop = first * (first > drawn[0][0]), last + 1 if last < drawn[-1][0] else None
            faults.setdefault(line.kind, new).loss[start:stop] = rule.OVERLAY
    return list(faults.values())
