"""Dialogues that are cut from speakers' recordings; never from the one that is their reference."""

import numpy as np

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.loudness import levelled


def reference_of(speaker):
    return min(speaker.glob("*.flac"))


def _turn(speaker, recording, seconds=3.5):
    path = sorted(speaker.glob("*.flac"))[recording]
    sound = levelled(read_sound(str(path), generated=False))
    return sound[SAMPLE_RATE // 2 :][: round(seconds * SAMPLE_RATE)]


def dialogues(first, second, stranger):
    """No pause is put between the turns."""
    turns = {
        "in turn": [_turn(second, 1), _turn(first, 1)],
        "short turns": [_turn(speaker, n, 1.8) for n in (1, 2) for speaker in (first, second)],
        "one says little": [_turn(first, 1), _turn(second, 1, 1.8), _turn(first, 2)],
        "one missing": [_turn(first, 1)],
        "one doubled": [_turn(first, 2), _turn(first, 1)],
        "one a stranger": [_turn(stranger, 1), _turn(first, 1)],
        "a stranger alone": [_turn(stranger, 1), _turn(stranger, 2)],
        "one replayed": [_turn(second, 0), _turn(first, 1)],
    }
    return {name: np.concatenate(sounds) for name, sounds in turns.items()}
