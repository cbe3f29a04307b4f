"""Names the altered copies of a clip, and makes those that are not there, or not whole."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event
from typing import BinaryIO

import av
import numpy as np
import PIL
from PIL import Image
from tqdm import tqdm

from metric_tools import media
from metric_tools.contract import Code, Unscored
from metric_tools.media import Video, read_image
from metric_tools.media.altering import Keep, suffix_for, write_copy
from metric_tools.media.planes import Footage, PlanarVideo
from metric_tools.media.sound import Soundtrack, read_track
from metric_tools.storage.store import digest, file_digest
from multiref_compass.console import say
from multiref_compass.files.digests import FileDigests, MadeFiles
from multiref_compass.locations import cache_root
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.picture_changes import Shot
from multiref_compass.probe.recipes.applying import apply
from multiref_compass.probe.recipes.edits import Tracks
from multiref_compass.probe.recipes.recipe import Recipe
from multiref_compass.probe.recipes.reel import Reels
from multiref_compass.probe.rows import Material
from multiref_compass.probe.sound_changes import Take
from multiref_compass.workers.capacity import usable_cores, usable_memory_gb

GB_A_THREAD = 1  # that makes copies: enough for 4K frames, or ten minutes of stereo


@dataclass(frozen=True)
class Copy:
    """Its name covers all that it is made of: none is stale, and no manifest's text is in it."""

    path: Path
    source: str  # a clip, or a reference picture
    material: Material
    digests: FileDigests  # which have hashed its sources
    recipe: Recipe | None = None
    change: str = ""  # of the fixed list
    strength: str = ""
    seed: int = 0


def name_copy(
    folder: Path,
    source: str,
    change: str,
    strength: str,
    material: Material,
    seed: int,
    digests: FileDigests,
) -> Copy:
    how = CHANGES[change]
    if how.recipe:
        return name_edited(folder, source, how.recipe_at(strength), material, digests, change)
    own_seed = digest([seed, _contents(source, material, digests), change, strength])
    suffix = "png" if how.reference else _suffix(source, how.tracks)
    path = folder / f"{change}-{digest([own_seed, _code()])[:24]}.{suffix}"
    return Copy(path, source, material, digests, None, change, strength, int(own_seed, 16))


def name_edited(
    folder: Path,
    source: str,
    recipe: Recipe,
    material: Material,
    digests: FileDigests,
    label: str = "chain",
) -> Copy:
    name = digest([_contents(source, material, digests), str(recipe), _code()])[:24]
    path = folder / f"{label}-{name}.{_suffix(source, recipe.tracks)}"
    return Copy(path, source, material, digests, recipe)


def _contents(source: str, material: Material, digests: FileDigests) -> list[str | None]:
    return [digests.of(path) for path in (source, *material.files())]


def _suffix(source: str, altered: Tracks) -> str:
    kept = ~altered
    return suffix_for(
        source, keeps_picture=Tracks.PICTURE in kept, keeps_sound=Tracks.SOUND in kept
    )


@cache
def _code() -> list[str]:
    """All that makes a copy."""
    here, decoder = Path(__file__), Path(media.__file__).parent
    ours = [here, *here.parent.glob("*changes.py"), *here.parent.glob("recipes/*.py")]
    return [
        *sorted(map(file_digest, [*ours, *decoder.glob("*.py")])),
        av.__version__,
        PIL.__version__,
    ]


def threads_for(workers: int | None) -> int:
    cores = usable_cores()
    return max(1, min(workers or cores, cores, int(usable_memory_gb() / GB_A_THREAD)))


def make_copies(copies: Collection[Copy], threads: int, reels: Reels) -> dict[Path, str]:
    """Returns why each that failed did. PyAV, NumPy and Pillow work outside Python's lock."""
    made_files = MadeFiles(cache_root())
    lacking = {copy.path: copy for copy in copies if not made_files.is_intact(copy.path)}
    if lacking:
        say(f"making {len(lacking)} altered {'copy' if len(lacking) == 1 else 'copies'}")
    failures, stop = {}, Event()
    pool = ThreadPoolExecutor(threads)
    try:
        making = {pool.submit(make_copy, copy, stop, reels): path for path, copy in lacking.items()}
        for made in tqdm(as_completed(making), "altering", len(making), leave=False, disable=None):
            try:
                made.result()
            except Unscored as error:
                failures[making[made]] = error.reason
            except av.FFmpegError as error:
                failures[making[made]] = f"it cannot be encoded ({error.strerror})"
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return failures


def make_copy(copy: Copy, stop: Event, reels: Reels) -> None:
    with MadeFiles(cache_root()).writing(copy.path) as file:
        if copy.recipe:
            _write_edited(copy, copy.recipe, file, stop, reels)
        elif redraw := CHANGES[copy.change].reference:
            redraw(Image.fromarray(read_image(copy.source))).save(file, "png")
        else:
            _write_changed(copy, file, stop)
        for changed in filter(copy.digests.has_changed, (copy.source, *copy.material.files())):
            raise Unscored(Code.BAD_MEDIA, f"{changed} changed during the run; run again")


def _write_changed(copy: Copy, file: BinaryIO, stop: Event) -> None:
    change, material = CHANGES[copy.change], copy.material
    strength, random = change.strengths[copy.strength], np.random.default_rng(copy.seed)
    picture: Footage | Keep = Keep.PACKETS
    sound: Soundtrack | Keep | None = Keep.PACKETS
    if change.picture:
        other = PlanarVideo(material.other) if material.other else None
        shot = Shot(PlanarVideo(copy.source), random, copy.path.parent, _stills(material), other)
        picture = change.picture(shot, strength)
    if change.sound:
        borrowed = read_track(material.other) if material.other else None
        take = Take(read_track(copy.source), Video(copy.source).duration, random, borrowed)
        sound = change.sound(take, strength)
    write_copy(copy.source, file, copy.path.suffix[1:], picture, sound, stop)


def _write_edited(copy: Copy, recipe: Recipe, file: BinaryIO, stop: Event, reels: Reels) -> None:
    material, is_heard = copy.material, Tracks.SOUND in recipe.tracks
    loaders = {
        "references": lambda: _stills(material),
        "voices": lambda: list(map(read_track, material.voices)),
        "other": lambda: reels.of(material.other),
    }
    own = read_track(copy.source) if is_heard else None
    reel, track = apply(recipe, reels.of(copy.source), own, loaders)
    picture: Footage | Keep = Keep.PACKETS
    if Tracks.PICTURE in recipe.tracks:
        picture = Footage(map(reel.frame, range(reel.count)), reel.colour)
    sound = track if is_heard else Keep.PACKETS
    write_copy(copy.source, file, copy.path.suffix[1:], picture, sound, stop, reel.count)


def _stills(material: Material) -> list[Image.Image]:
    """A reference video gives its middle frame."""
    middles = (next(v.frames([v.frame_count // 2])) for v in map(Video, material.videos))
    return [Image.fromarray(pixels) for pixels in (*map(read_image, material.images), *middles)]
