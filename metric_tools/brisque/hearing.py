"""Reads a clip's sound for its health."""

from metric_tools.brisque import health
from metric_tools.media import Video, has_track, read_sound
from metric_tools.media.sound import stored_windows

WINDOWS_A_SECOND = 32


def hear(video: Video) -> health.SoundFaults:
    if not has_track(video.path):
        return health.NO_TRACK
    track = read_sound(video.path, generated=False)  # silence is a finding here, and no skip
    # As it is stored: mixing and resampling round a clipped wave off.
    clipped = health.clipped_windows(stored_windows(video.path, WINDOWS_A_SECOND))
    return health.sound_faults(track, clipped / WINDOWS_A_SECOND, video.duration)
