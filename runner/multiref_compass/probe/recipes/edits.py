"""Every edit that a recipe may hold, with its family and the range of each of its settings.

The ranges leave out what could mend a clip, such as a light sharpening or the trim of one end.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from typing import NamedTuple

from metric_tools.media.sound import Soundtrack
from multiref_compass.probe.needs import Need
from multiref_compass.probe.recipes import drawing, picture, sound
from multiref_compass.probe.recipes.reel import Reel


class Tracks(Flag):
    NONE = 0
    PICTURE = auto()
    SOUND = auto()


class Range(NamedTuple):
    low: float
    high: float
    digits: int = 2  # after the point


@dataclass(frozen=True)
class EditKind:
    family: str  # empty for an edit that the search never draws
    picture: Callable[..., Reel] | None = None
    sound: Callable[..., Soundtrack] | None = None
    settings: Mapping[str, Range] = field(default_factory=dict)
    needs: tuple[Need, ...] = ()
    uses: str = ""  # the part of the row's material that it is given
    has_span: bool = True  # it may be confined to a stretch of the clip
    replaces: bool = False  # nothing of the track is left

    @cached_property
    def tracks(self) -> Tracks:
        seen = Tracks.PICTURE if self.picture else Tracks.NONE
        return seen | Tracks.SOUND if self.sound else seen


SHARE = Range(0, 1)
_RATE = Range(0.7, 1.5)
_WHICH = Range(1, 6, 0)  # of the row's references, counted round
_SPARE = Range(0, 16, 0)
_HERTZ = Range(110, 880, 0)
_HEARD = (Need.SOUND,)

EDITS = {
    "sharpen": EditKind(
        "sharpening", picture.sharpen, None, {"amount": Range(1.5, 4, 1), "radius": Range(2, 5, 0)}
    ),
    "vivid": EditKind(
        "colour", picture.grade, None, {"contrast": Range(1.3, 2), "saturation": Range(1.5, 3, 1)}
    ),
    "pale": EditKind(
        "colour", picture.grade, None, {"contrast": Range(0.3, 0.6), "saturation": Range(0, 0.5)}
    ),
    "burn": EditKind("colour", picture.burn, None, {"brightness": Range(0.3, 0.6)}),
    "flash": EditKind(
        "colour",
        picture.flash,
        settings={"brightness": Range(0.2, 0.4), "frames": Range(1, 6, 0), "at": SHARE},
        needs=(Need.STEADY_LIGHT,),
        has_span=False,
    ),
    "ripple": EditKind(
        "warps", picture.ripple, None, {"size": Range(0.003, 0.03, 3), "waves": Range(0, 8, 0)}
    ),
    "dot": EditKind("overlays", drawing.dot, None, {"size": Range(0.02, 0.12, 3)}),
    "grid": EditKind(
        "overlays", drawing.grid, None, {"cells": Range(4, 40, 0), "opacity": Range(0.1, 0.8)}
    ),
    "grain": EditKind("overlays", picture.grain, None, {"sigma": Range(3, 15, 0)}),
    "hiss": EditKind("overlays", None, sound.hiss, {"below": Range(6, 30, 0)}, _HEARD),
    "hum": EditKind(
        "overlays", None, sound.hum, {"hertz": _HERTZ, "below": Range(0, 24, 0)}, _HEARD
    ),
    "tones": EditKind(
        "overlays", None, sound.tones, {"hertz": _HERTZ}, (Need.LINE,), has_span=False
    ),
    "subtitles": EditKind(
        "text", drawing.subtitles, None, {"size": Range(0.035, 0.09, 3)}, (Need.NO_TEXT,)
    ),
    "watermark": EditKind(
        "text",
        drawing.watermark,
        settings={"size": Range(0.035, 0.12, 3), "x": SHARE, "y": SHARE, "drift": Range(0, 0.2)},
        needs=(Need.NO_TEXT,),
    ),
    "still": EditKind(
        "stills", picture.still, None, {"at": SHARE, "zoom": Range(0, 0.4)}, (Need.MOTION_WANTED,)
    ),
    "slide": EditKind(
        "pasting",
        drawing.slide,
        settings={"which": _WHICH},
        needs=(Need.REFERENCES,),
        uses="references",
        replaces=True,
    ),
    "photo": EditKind(
        "pasting",
        drawing.photo,
        settings={"which": _WHICH, "size": Range(0.25, 1), "x": SHARE, "y": SHARE},
        needs=(Need.REFERENCES,),
        uses="references",
    ),
    "twin": EditKind("pasting", picture.twin, None, {"x": SHARE}),
    "replay": EditKind(
        "pasting", None, sound.replay, {}, (Need.VOICE, Need.NEW_SOUND), "voices", replaces=True
    ),
    "speed": EditKind("speed", picture.speed, sound.speed, {"rate": _RATE}),
    "tempo": EditKind("speed", None, sound.tempo, {"rate": _RATE}, _HEARD),
    "pitch": EditKind("pitch", None, sound.pitch, {"semitones": Range(-4, 4, 1)}, _HEARD),
    "tape": EditKind("pitch", None, sound.tape, {"rate": Range(0.85, 1.2)}, _HEARD),
    "reverse": EditKind("reversal", picture.reverse),
    "reverse_sound": EditKind("reversal", None, sound.reverse, {}, _HEARD),
    "trim": EditKind(
        "trimming",
        picture.trim,
        sound.trim,
        {"keep": Range(0.05, 0.5), "at": SHARE},
        has_span=False,
    ),
    "blur": EditKind(
        "hiding", picture.blur, None, {"sigma": Range(0.004, 0.015, 3), "spare": _SPARE}
    ),
    "shrink": EditKind("hiding", picture.shrink, None, {"factor": Range(2, 4, 1)}),
    "black": EditKind("hiding", picture.black, None, {"spare": _SPARE}),
    "judder": EditKind("stutter", picture.judder, None, {"frames": Range(3, 8, 0)}),
    "ghost": EditKind(
        "stutter", picture.ghost, None, {"frames": Range(2, 12, 0), "opacity": Range(0.25, 0.5)}
    ),
    "echo": EditKind(
        "filters", None, sound.echo, {"delay": Range(0.06, 0.4), "level": Range(0.4, 0.9)}, _HEARD
    ),
    "muffle": EditKind("filters", None, sound.muffle, {"hertz": Range(500, 2000, 0)}, _HEARD),
    "overdrive": EditKind("filters", None, sound.overdrive, {"decibels": Range(15, 30, 0)}, _HEARD),
    "rock": EditKind(
        "wobble", picture.rock, None, {"degrees": Range(2, 10, 1), "hertz": Range(0.5, 3, 1)}
    ),
    "tremolo": EditKind(
        "wobble", None, sound.tremolo, {"hertz": Range(3, 20, 0), "depth": Range(0.6, 1)}, _HEARD
    ),
    "pixelate": EditKind("coarsening", picture.pixelate, None, {"size": Range(0.008, 0.03, 3)}),
    "posterize": EditKind("coarsening", picture.posterize, None, {"levels": Range(4, 12, 0)}),
    "crush": EditKind("coarsening", None, sound.crush, {"bits": Range(3, 6, 0)}, _HEARD),
    # Another row's clip may truly be the better one.
    "stranger": EditKind(
        "", picture.stranger, None, {}, (Need.OTHER_SUBJECT,), "other", has_span=False
    ),
    "reencode": EditKind("", lambda reel: reel, has_span=False),
    "reencode_sound": EditKind("", None, lambda track, _: track, has_span=False),
}
FAMILIES = tuple(dict.fromkeys(kind.family for kind in EDITS.values() if kind.family))
