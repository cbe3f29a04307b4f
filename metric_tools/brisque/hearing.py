"""Plain faults of a clip's sound: silence, faintness, an early end and clipping."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metric_tools.brisque.faults import FLAGGED
from metric_tools.contract import Finding
from metric_tools.damage import sound
from metric_tools.damage.clipping import WINDOWS_A_SECOND, clipped_windows
from metric_tools.media import Video, has_track, read_sound
from metric_tools.media.sound import stored_windows


@dataclass(frozen=True)
class Heard:
    quiet: sound.Quiet
    clipped: NDArray[np.bool_]  # for each short window of the track

    @property
    def clipped_share(self) -> float:
        return min(1.0, int(self.clipped.sum()) / WINDOWS_A_SECOND / self.quiet.seconds)

    @property
    def health(self) -> float:
        return self.quiet.credit * (1 - self.clipped_share)

    @property
    def details(self) -> dict[str, float]:
        return {
            "silent_share": self.quiet.silent_share,
            "missing_sound_share": self.quiet.missing_share,
            "clipped_share": self.clipped_share,
            "loudness_db": self.quiet.loudness_db,
        }

    @property
    def flags(self) -> list[str]:
        quiet = self.quiet
        found = {
            "silence": min(quiet.silent_share, quiet.long_shortfall) >= sound.FLAGGED,
            "faint_sound": quiet.faintness >= sound.FLAGGED and quiet.missing_share < 1,
            "short_sound": quiet.missing_share >= FLAGGED,
            "clipping": self.clipped_share >= FLAGGED,
        }
        return [flag for flag, is_found in found.items() if is_found]

    def findings(self, points: float) -> list[Finding]:
        """Their costs share out what `health` takes from so many points."""
        found = self.quiet.findings(points)
        if (windows := np.flatnonzero(self.clipped)).size:
            start, end = windows[0] / WINDOWS_A_SECOND, (windows[-1] + 1) / WINDOWS_A_SECOND
            cost = points * self.quiet.credit * self.clipped_share
            found.append(Finding(start=start, end=end, what="the sound is clipped", cost=cost))
        return found


def hear(video: Video, owed: float) -> Heard:
    """`owed` is how many seconds of sound the row needs."""
    if not has_track(video.path):
        return Heard(sound.quiet_of(None, video.duration), np.zeros(0, bool))
    track = read_sound(video.path, generated=False)  # silence is a finding here, and no skip
    # As it is stored: mixing and resampling round a clipped wave off.
    clipped = clipped_windows(stored_windows(video.path, WINDOWS_A_SECOND))
    return Heard(sound.quiet_of(track, video.duration, owed, hum_is_sound=False), clipped)
