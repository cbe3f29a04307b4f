"""Audio quality of the real clips: against the library's own result, and with noise added."""

import tempfile
from pathlib import Path

from benchmarks.material import shared_folder
from metric_tools.media import read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import REAL_CLIPS, clip_with, with_noise
from tests.workers import ROOT, fetch_weights, run_script, serving

SNR_DB = 20


def main() -> None:
    data = shared_folder() / "data"
    clips, runtime = [data / name for name in REAL_CLIPS], VenvRuntime()
    fetch_weights("audiobox")
    script = ROOT / "tests/tools/audiobox/library.py"
    library = run_script(runtime, "audiobox", script, *clips, folders=[data])
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(runtime, "audiobox", [data, scratch]) as ask,
    ):
        for clip, expected in zip(clips, library, strict=True):
            clean = ask("audio_quality", video_path=clip)
            gap = max(abs(clean.details[axis] - value) for axis, value in expected.items())
            track = with_noise(read_sound(str(clip)), SNR_DB)
            noisy = ask("audio_quality", video_path=clip_with(track, Path(scratch, "noisy.mov")))
            print(
                f"{clip.name}: PQ {clean.raw_score:.2f}, with noise at {SNR_DB} dB SNR "
                f"{noisy.raw_score:.2f}; {gap:.0e} from the library (target 1e-03)"
            )


if __name__ == "__main__":
    main()
