"""Names the altered copies of a clip, and makes those that are not there, or not whole."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event

import av
import numpy as np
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
from multiref_compass.files.digests import FileDigests, MadeFiles, Signature, signature_of
from multiref_compass.locations import cache_root
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.picture_changes import Shot
from multiref_compass.probe.rows import Material
from multiref_compass.probe.sound_changes import Take


@dataclass(frozen=True)
class Copy:
    path: Path
    source: str
    change: str
    strength: str
    material: Material
    seed: int
    states: tuple[tuple[str, Signature], ...] = ()  # of its sources, as they were hashed


def name_copy(
    folder: Path,
    source: str,
    change: str,
    strength: str,
    material: Material,
    seed: int,
    digests: FileDigests,
) -> Copy:
    """Its name covers all that it is made of: none is stale, and no manifest's text is in it."""
    paths = (source, *material.files())
    contents = [digests.of(path) for path in paths]
    states = tuple((path, state) for path in paths if (state := digests.signature(path)))
    own_seed = digest([seed, contents, change, strength])
    how = CHANGES[change]
    suffix = suffix_for(source, keeps_picture=not how.picture, keeps_sound=not how.sound)
    name = f"{change}-{digest([own_seed, _recipe()])[:24]}.{suffix}"
    return Copy(folder / name, source, change, strength, material, int(own_seed, 16), states)


@cache
def _recipe() -> list[str]:
    """The code that makes a copy."""
    here, decoder = Path(__file__), Path(media.__file__).parent
    modules = [here, *here.parent.glob("*changes.py"), *decoder.glob("*.py")]
    return sorted(map(file_digest, modules))


def make_copies(copies: Collection[Copy], threads: int) -> dict[Path, str]:
    """Returns why each that failed did. PyAV, NumPy and Pillow work outside Python's lock."""
    made_files = MadeFiles(cache_root())
    lacking = {copy.path: copy for copy in copies if not made_files.is_intact(copy.path)}
    if lacking:
        say(f"making {len(lacking)} altered copies")
    failures, stop = {}, Event()
    pool = ThreadPoolExecutor(threads)
    try:
        making = {pool.submit(make_copy, copy, stop): path for path, copy in lacking.items()}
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


def make_copy(copy: Copy, stop: Event) -> None:
    change, material = CHANGES[copy.change], copy.material
    strength, random = change.strengths[copy.strength], np.random.default_rng(copy.seed)
    picture: Footage | Keep = Keep.PACKETS
    sound: Soundtrack | Keep | None = Keep.PACKETS
    with MadeFiles(cache_root()).writing(copy.path) as file:
        if change.picture:
            other = PlanarVideo(material.other) if material.other else None
            own = PlanarVideo(copy.source)
            shot = Shot(own, random, copy.path.parent, _stills(material), other)
            picture = change.picture(shot, strength)
        if change.sound:
            borrowed = read_track(material.other) if material.other else None
            take = Take(read_track(copy.source), Video(copy.source).duration, random, borrowed)
            sound = change.sound(take, strength)
        write_copy(copy.source, file, copy.path.suffix[1:], picture, sound, stop)
        for changed in (path for path, state in copy.states if signature_of(path) != state):
            raise Unscored(Code.BAD_MEDIA, f"{changed} changed during the run; run again")


def _stills(material: Material) -> list[Image.Image]:
    """A reference video gives its middle frame."""
    middles = (next(v.frames([v.frame_count // 2])) for v in map(Video, material.videos))
    return [Image.fromarray(pixels) for pixels in (*map(read_image, material.images), *middles)]
