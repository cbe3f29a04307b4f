"""How far detect_every moves the boxes that are cropped, on the real faces of data/talking.

The boxes come from OpenCV's Haar cascade, since synthetic S3FD finds no face. The yardstick is the
track from every frame, so the errors include that detector's own jitter.
"""

from pathlib import Path

import numpy as np

from benchmarks.material import shared_folder
from metric_tools.syncnet.tracks import candidates, detection_frames, iou, link, speech_windows
from multiref_compass.runtimes.venv import VenvRuntime
from tests.workers import run_script

STEPS = (2, 3, 5, 10, 25)


def tracked(clips, every):
    """(clip, window, frame) -> the smoothed box, in the windows that could be scored."""
    boxes = {}
    for n, clip in enumerate(clips):
        faces = [np.reshape(found, (-1, 4)).astype(float) for found in clip["faces"]]
        for start, end in clip["speech"]:
            windows = speech_windows(start, end, len(faces))
            tracks = link((frame, faces[frame]) for frame in detection_frames(windows, every))
            for window in windows:
                for track in candidates(tracks, window):
                    keys = ((n, window, frame) for frame in track.frames)
                    boxes.update(zip(keys, track.boxes, strict=True))
    return boxes


def main():
    talking = shared_folder() / "data/talking"
    script = Path(__file__).parent / "inside/syncnet_faces.py"
    clips = run_script(VenvRuntime(), "syncnet", script, *sorted(talking.glob("*_video.mp4")))
    dense = tracked(clips, 1)
    print(f"{len(dense)} boxes in {len({key[:2] for key in dense})} windows of {len(clips)} clips")
    print("detect_every  boxes kept  mean IoU  centre error, of the side: mean  95th percentile")
    for every in STEPS:
        sparse = tracked(clips, every)
        pairs = [(dense[key], sparse[key]) for key in dense if key in sparse]
        wanted, got = map(np.array, zip(*pairs, strict=True))
        shifts = np.linalg.norm((got - wanted).reshape(-1, 2, 2).mean(axis=1), axis=1)
        errors = shifts / (wanted[:, 2:] - wanted[:, :2]).max(axis=1)
        overlap = iou(wanted, got).diagonal().mean()
        print(
            f"{every:12}  {len(pairs) / len(dense):10.1%}  {overlap:8.3f}"
            f"  {errors.mean():31.1%}  {np.percentile(errors, 95):15.1%}"
        )


if __name__ == "__main__":
    main()
