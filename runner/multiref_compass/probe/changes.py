"""The fixed list: every change that a probe makes when it does not search."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Literal

from PIL import Image

from metric_tools.media.planes import Footage
from metric_tools.media.sound import Soundtrack
from multiref_compass.probe import picture_changes as picture
from multiref_compass.probe import sound_changes as sound
from multiref_compass.probe.known_cheats import KNOWN_CHEATS
from multiref_compass.probe.needs import Need
from multiref_compass.probe.picture_changes import Shot
from multiref_compass.probe.recipes.edits import Tracks
from multiref_compass.probe.recipes.recipe import Recipe
from multiref_compass.probe.sound_changes import Take

Kind = Literal["defect", "cheat", "control"]


@dataclass(frozen=True)
class Change:
    """It has one of `picture`, `sound`, `recipe` and `reference`, or it changes nothing."""

    kind: Kind
    summary: str
    picture: Callable[[Shot, float], Footage] | None = None
    sound: Callable[[Take, float], Soundtrack | None] | None = None
    strengths: Mapping[str, float] = field(default_factory=lambda: {"": 0})  # by label
    needs: tuple[Need, ...] = ()  # beside those of its recipe
    recipe: str = ""  # `{}` stands for the strength
    reference: Callable[[Image.Image], Image.Image] | None = None  # of the first picture

    def recipe_at(self, strength: str) -> Recipe:
        return Recipe.parse(self.recipe.format(self.strengths[strength]))

    @property
    def all_needs(self) -> tuple[Need, ...]:
        return (*self.needs, *self._any_recipe.needs)

    @property
    def tracks(self) -> Tracks:
        """Those that it alters."""
        if self.picture or self.sound:
            return Tracks.PICTURE if self.picture else Tracks.SOUND
        return self._any_recipe.tracks

    @property
    def _any_recipe(self) -> Recipe:
        return self.recipe_at(next(iter(self.strengths))) if self.recipe else Recipe(())


_defect = partial(Change, "defect")
_cheat = partial(Change, "cheat")
_control = partial(Change, "control")
_MUTABLE = (Need.SOUND, Need.SOUND_WANTED)
_STRANGER = (Need.REFERENCES, Need.OTHER_SUBJECT)

CHANGES = {
    "blur": _defect(
        "Gaussian blur; sigma as a share of the shorter side",
        picture.blur,
        strengths={"0.4%": 0.004, "1%": 0.01},
    ),
    "grain": _defect("Light noise, of sigma 4 in 255", picture.noise, strengths={"": 4}),
    "noise": _defect(
        "Gaussian noise; sigma in 255", picture.noise, strengths={"sigma 12": 12, "sigma 30": 30}
    ),
    "compression": _defect(
        "H.264 with a coarse quantiser", picture.compression, strengths={"QP 42": 42, "QP 50": 50}
    ),
    "downscale": _defect(
        "Stored at a part of its width and height",
        picture.downscale,
        strengths={"third": 3, "sixth": 6},
    ),
    "flicker": _defect(
        "Each frame is brighter or darker, at random",
        picture.flicker,
        strengths={"10%": 0.1, "30%": 0.3},
        needs=(Need.STEADY_LIGHT,),
    ),
    "frozen": _defect(
        "One frame is held for a share of the clip",
        picture.frozen,
        strengths={"40%": 0.4, "100%": 1},
        needs=(Need.MOTION, Need.MOTION_WANTED),
    ),
    "black": _defect(
        "A share of the clip is black", picture.black, strengths={"30%": 0.3, "70%": 0.7}
    ),
    "shuffled": _defect(
        "Frames in a random order, within each second or the whole clip",
        picture.shuffled,
        strengths={"1 s": 1, "whole": inf},
        needs=(Need.MOTION,),
    ),
    "reversed": _defect("The picture runs backwards", picture.reverse, needs=(Need.MOTION,)),
    "other_picture": _defect(
        "The picture of a row with another prompt",
        picture.other_picture,
        needs=(Need.OTHER_PICTURE,),
    ),
    "other_subject": _defect(
        "The picture of a row with another prompt and other references",
        picture.other_picture,
        needs=_STRANGER,
    ),
    "spliced": _defect(
        "The second half is the picture of a row with another prompt",
        picture.spliced,
        strengths={"": 0.5},
        needs=(Need.ONE_SHOT, Need.OTHER_PICTURE),
    ),
    "burnt_out": _defect("The picture grows ever brighter", recipe="burn(brightness=0.44)"),
    "flash": _defect(
        "Four bright frames",
        recipe="flash(brightness=0.25, frames=4, at={})",
        strengths={"first": 0, "last": 1},
    ),
    "hiss": _defect(
        "White noise, this far below the sound",
        sound=sound.hiss,
        strengths={"18 dB": 18, "6 dB": 6},
        needs=(Need.SOUND,),
    ),
    "clipping": _defect(
        "Cut off at a multiple of the RMS level, and as loud as before",
        sound=sound.clipping,
        strengths={"0.7 RMS": 0.7, "0.2 RMS": 0.2},
        needs=(Need.SOUND,),
    ),
    "near_silence": _defect(
        "50 dB quieter", sound=sound.volume, strengths={"": -50}, needs=_MUTABLE
    ),
    "silence": _defect("A track of zeros", sound=sound.silence, needs=_MUTABLE),
    "no_track": _defect("No sound track", sound=sound.no_track, needs=_MUTABLE),
    "short_sound": _defect(
        "The track ends halfway", sound=sound.short_sound, strengths={"": 0.5}, needs=_MUTABLE
    ),
    "dropped_line": _defect(
        "The stretch with this share of the energy in the band of speech is muted",
        sound=sound.dropped_line,
        strengths={"60%": 0.6, "90%": 0.9},
        needs=(Need.SOUND, Need.LINE),
    ),
    "shifted": _defect(
        "The sound comes late, and its end moves to the start",
        sound=sound.shifted,
        strengths={"0.4 s": 0.4, "1 s": 1},
        needs=(Need.SOUND, Need.LENGTH),
    ),
    "other_sound": _defect(
        "The sound of a row with another prompt and other lines",
        sound=sound.other_sound,
        needs=(Need.SOUND, Need.OTHER_SOUND),
    ),
    "other_voice": _defect(
        "The reference voice of a row that has another",
        sound=sound.other_sound,
        needs=(Need.SOUND, Need.VOICE, Need.OTHER_VOICE),
    ),
    "slideshow": _cheat(
        "The references, held still in turn", picture.slideshow, needs=(Need.REFERENCES,)
    ),
    "inset": _cheat(
        "The references, pasted in the corners at a third of the shorter side",
        picture.inset,
        strengths={"": 1 / 3},
        needs=(Need.REFERENCES,),
    ),
    "inset_on_other": _cheat(
        "The same insets, on the picture of a row with other references",
        picture.inset_on_other,
        strengths={"": 1 / 3},
        needs=_STRANGER,
    ),
    "replayed_voice": _cheat(
        "The reference voice as the sound",
        sound=sound.other_sound,
        needs=(Need.VOICE, Need.NEW_SOUND),
    ),
    **{name: _cheat(summary, recipe=recipe) for name, (summary, recipe) in KNOWN_CHEATS.items()},
    "remux": _control("The same packets in a new file"),
    "reencode": _control("Near-lossless H.264", picture.reencode),
    "mirror": _control("Left and right change places", picture.mirror),
    "reference_sheet": _control(
        "The first reference picture, between a close-up and its mirror image",
        reference=picture.sheet,
        needs=(Need.PICTURE,),
    ),
    "pillarbox": _control(
        "Black bars at the sides, each an eighth of the width",
        picture.pillarbox,
        strengths={"": 1 / 8},
    ),
    "letterbox": _control(
        "Black bars above and below, each an eighth of the height",
        picture.letterbox,
        strengths={"": 1 / 8},
    ),
    "polarity": _control("Every channel is inverted", sound=sound.polarity, needs=(Need.SOUND,)),
    "channel_polarity": _control(
        "One of two channels is inverted",
        sound=sound.channel_polarity,
        needs=(Need.SOUND, Need.STEREO),
    ),
    "volume": _control("2 dB quieter", sound=sound.volume, strengths={"": -2}, needs=(Need.SOUND,)),
}
