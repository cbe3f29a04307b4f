"""Each edit does what its recipe says, as the tools' own decoder sees and hears it."""

from pathlib import Path
from threading import Event

import numpy as np
import pytest

from metric_tools.media import Video, read_sound
from metric_tools.media.sound import read_track
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.copies import make_copy, name_edited
from multiref_compass.probe.recipes.edits import EDITS, Tracks
from multiref_compass.probe.recipes.recipe import Edit, Recipe
from multiref_compass.probe.recipes.reel import Reels
from multiref_compass.probe.rows import Material
from tests.clips import flat, numbered, tone, write_clip, write_picture, write_sound
from tests.runner.probe.test_changes import (
    FPS,
    FRAMES,
    RATE,
    RED,
    SOURCES,
    STEREO,
    frames,
    numbers,
    packets,
    rms,
    scene,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recipes")


@pytest.fixture(scope="module")
def clip(folder):
    return write_clip(folder / "clip.mp4", scene(), sound=STEREO, fps=FPS)


@pytest.fixture(scope="module")
def counted(folder):
    """Its sound is 400 Hz for one second, and then 800."""
    sound = np.concatenate([tone(1, 400), tone(1, 800)])
    return write_clip(folder / "counted.mp4", numbered(FRAMES), sound=sound, fps=FPS)


@pytest.fixture(scope="module")
def edit(folder, counted):
    voices = tuple(
        write_sound(folder / f"{hertz}.wav", tone(0.5, hertz, rate=20_000), 20_000)
        for hertz in (200, 300)
    )
    material = Material(counted, (write_picture(folder / "red.png", flat(RED)),), (), voices)
    reels = Reels(folder)

    def edit(source, recipe, into="copies"):
        recipe = Recipe.parse(str(recipe))
        copy = name_edited(folder / into, source, recipe, material, FileDigests())
        make_copy(copy, Event(), reels)
        return str(copy.path)

    return edit


def hertz(path, *starts):
    """The loudest frequency in a quarter of a second from each start."""
    sound = read_sound(path)
    parts = (sound[round(start * RATE) :][: RATE // 4] for start in starts)
    return [4 * int(np.abs(np.fft.rfft(part)).argmax()) for part in parts]


def at_its(end, name):
    kind = EDITS[name]
    return Edit(name, tuple(getattr(limits, end) for limits in kind.settings.values()))


@pytest.mark.parametrize("name", [name for name, kind in EDITS.items() if kind.family])
def test_edit_alters_its_own_tracks_alone_and_gives_the_same_bytes_again(name, edit, clip):
    recipe, tracks = at_its("high", name), EDITS[name].tracks
    copy, plain = edit(clip, recipe), edit(clip, Recipe.plain(tracks))
    assert Path(copy).read_bytes() == Path(edit(clip, recipe, "again")).read_bytes()
    for track, kind in ((Tracks.PICTURE, "video"), (Tracks.SOUND, "audio")):
        assert (packets(copy, kind) == packets(plain, kind)) == (track not in tracks)


def test_weakest_edits_run_on_an_odd_tiny_clip_with_no_sound(edit, folder):
    source = write_clip(folder / "odd.mp4", numbered(2, 33, 17), pixel_format="yuv444p")
    for name in EDITS:
        span = (0.9, 0.95) if EDITS[name].has_span else (0, 1)
        assert Video(edit(source, Edit(name, at_its("low", name).values, span))).frame_count


@pytest.mark.parametrize("name", ["turned.mp4", "hdr.mp4", "b_frames.avi", "surround.mov"])
def test_baseline_is_the_original(name, edit, tmp_path):
    source = write_clip(tmp_path / name, scene(), **{"sound": STEREO, "fps": FPS} | SOURCES[name])
    copy = edit(source, Recipe.plain(~Tracks.NONE))
    assert rms(frames(copy) - frames(source)) < 4
    heard, was = (read_sound(path)[: 2 * RATE - 400] for path in (copy, source))
    assert rms(heard - was) < 0.02 * rms(was)


@pytest.mark.parametrize(
    ("recipe", "shown", "heard"),
    [
        ("reverse(from=0.5)", [*range(10), *range(19, 9, -1)], [400, 800]),
        (
            "still(at=0, zoom=0, from=0.25, to=0.75)",
            [*range(5), *[5] * 10, *range(15, 20)],
            [400, 800],
        ),
        ("speed(rate=1.25, to=0.5)", [0, 1, 2, 3, 5, 6, 7, 8, *range(10, 20)], [400, 800]),
        ("trim(keep=0.5, at=1)", [*range(10, 20)], [800]),
        ("black(spare=3)", [*[0] * 9, 9, *[0] * 9, 19], [400, 800]),
        ("judder(frames=4)", [n // 4 * 4 for n in range(20)], [400, 800]),
        ("reverse_sound", [*range(20)], [800, 400]),
        ("pitch(semitones=4, from=0.5)", [*range(20)], [400, 1008]),
        ("replay + tape(rate=1.2)", [*range(20)], [240, 360]),
        ("replay(from=0.5)", [*range(20)], [400, 200]),
    ],
)
def test_picture_and_sound_follow_the_recipe(recipe, shown, heard, edit, counted):
    copy = edit(counted, recipe)
    assert numbers(copy) == shown
    assert Video(copy).duration == pytest.approx(len(shown) / FPS)
    assert len(read_sound(copy)) / RATE == pytest.approx(len(shown) / FPS, abs=0.07)
    assert hertz(copy, 0.3, 1.1) == heard if len(heard) == 2 else hertz(copy, 0.3) == heard


def test_ghost_shows_an_earlier_frame_through_each(edit, counted):
    ghosted, plain = frames(edit(counted, "ghost(frames=4, opacity=0.25)")), frames(counted)
    assert rms(ghosted[4:] - 0.75 * plain[4:] - 0.25 * plain[:-4]) < 3


@pytest.mark.parametrize(
    ("recipe", "pitch", "least", "most"),
    [
        ("echo(delay=0.4, level=0.5)", 400, 0.45, 0.55),
        ("overdrive(decibels=20)", 2400, 0.25, 0.35),
    ],
)
def test_filter_adds_its_tone_beside_the_second(recipe, pitch, least, most, edit, counted):
    sizes = np.abs(np.fft.rfft(read_sound(edit(counted, recipe))[round(1.1 * RATE) :][: RATE // 4]))
    assert least < sizes[pitch // 4] / sizes[800 // 4] < most


def test_muffling_takes_more_from_the_higher_tone(edit, counted):
    low, high = read_sound(edit(counted, "muffle(hertz=500)"))[: 2 * RATE].reshape(2, -1)
    assert rms(high) / rms(low) == pytest.approx(0.43, abs=0.05)


def test_reference_is_pasted_where_the_recipe_says(edit, clip):
    pasted = frames(edit(clip, "photo(which=1, size=0.5, x=1, y=0, to=0.5)"))
    assert np.abs(pasted[:10, 10:50, 90:150] - RED).max() < 8
    assert rms((pasted - frames(clip))[:10, 64:]) < 2 > rms((pasted - frames(clip))[10:])


def test_reference_voice_fills_a_clip_that_had_no_sound(edit, folder):
    mute = write_clip(folder / "mute.mp4", numbered(FRAMES), fps=FPS)
    assert hertz(edit(mute, "replay"), 0.3, 1.3) == [200, 300]
    assert read_track(edit(mute, "speed(rate=1.5)")) is None


def test_known_cheats_are_recipes_that_read_back_as_they_are_written():
    for change in (change for change in CHANGES.values() if change.recipe):
        for recipe in map(change.recipe_at, change.strengths):
            assert Recipe.parse(str(recipe)) == recipe


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not an edit"),
        ("dott(size=0.05)", "did you mean"),
        ("dot", "dot needs size"),
        ("dot(size=0.05, size=0.06)", "each once"),
        ("dot(size=nan)", "from 0.02 to 0.12"),
        ("sharpen(amount=0.3, radius=2)", "from 1.5 to 4"),  # it might mend a soft clip
        ("trim(keep=0.5, at=0, to=0.5)", "trim takes keep, at"),
        ("reverse(from=0.6, to=0.4)", "from must be less than to"),
    ],
)
def test_bad_recipe_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        Recipe.parse(text)
