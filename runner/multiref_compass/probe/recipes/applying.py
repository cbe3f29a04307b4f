"""Makes a recipe's edits to a clip's picture and sound."""

from collections.abc import Callable, Mapping

import numpy as np

from metric_tools.media.sound import Soundtrack
from multiref_compass.probe.recipes import sound
from multiref_compass.probe.recipes.recipe import Edit, Recipe
from multiref_compass.probe.recipes.reel import Reel

_NO_SOUND = Soundtrack(np.zeros((1, 0), np.float32), 44_100, "mono")
_FILLING = (sound.tones, sound.replay)  # they need no sound to work on


def apply(
    recipe: Recipe,
    reel: Reel,
    track: Soundtrack | None,
    material: Mapping[str, Callable[[], object]],
) -> tuple[Reel, Soundtrack | None]:
    """`material` loads what an edit `uses`."""
    track = track or _NO_SOUND
    for edit in recipe.edits:
        kind = edit.kind
        given = edit.settings | ({kind.uses: material[kind.uses]()} if kind.uses else {})
        start = min(round(edit.span[0] * reel.count), reel.count - 1)
        end = max(round(edit.span[1] * reel.count), start + 1)
        if kind.sound:
            track = _with_sound_edit(edit, track, start / reel.fps, end / reel.fps, given)
        if kind.picture:
            stretch = kind.picture(reel.picked(range(start, end)), **given)
            reel = reel.with_stretch(start, end, stretch)
    return reel, track if track.samples.size else None


def _with_sound_edit(
    edit: Edit, track: Soundtrack, start: float, end: float, given: Mapping[str, object]
) -> Soundtrack:
    """A track may be shorter than the picture, or a little longer."""
    assert edit.kind.sound is not None
    first = round(start * track.rate)
    last = track.samples.shape[1] if edit.span[1] == 1 else round(end * track.rate)
    stretch = track.having(track.samples[:, first:last])
    if not (stretch.samples.size or edit.kind.sound in _FILLING):
        return track
    edited = edit.kind.sound(stretch, end - start, **given)
    parts = (sound.lasting(track, start).samples, edited.samples, track.samples[:, last:])
    return track.having(np.hstack(parts))
