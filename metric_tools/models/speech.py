"""Finds speech with Silero VAD, whose weights ship in its wheel. Needs torch and silero-vad."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE

# The protocol's settings for Silero.
THRESHOLD = 0.5
MIN_SPEECH_MS = 300
MIN_SILENCE_MS = 200
PADDING_MS = 30


class Span(NamedTuple):
    start: float  # seconds
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def of(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        return samples[round(self.start * SAMPLE_RATE) : round(self.end * SAMPLE_RATE)]


class SpeechDetector:
    """Runs on the CPU, which is faster than a GPU for so small a network. Not thread-safe."""

    def __init__(self) -> None:
        threads = torch.get_num_threads()
        import silero_vad  # importing it limits torch to one thread for the whole process

        torch.set_num_threads(threads)
        self._timestamps = silero_vad.get_speech_timestamps
        self._network = silero_vad.load_silero_vad()

    def find(
        self,
        samples: NDArray[np.float32],
        min_speech_ms: int = MIN_SPEECH_MS,
        min_silence_ms: int = MIN_SILENCE_MS,
    ) -> list[Span]:
        found = self._timestamps(
            torch.from_numpy(samples),
            self._network,
            sampling_rate=SAMPLE_RATE,
            threshold=THRESHOLD,
            min_speech_duration_ms=min_speech_ms,
            min_silence_duration_ms=min_silence_ms,
            speech_pad_ms=PADDING_MS,
        )
        return [Span(span["start"] / SAMPLE_RATE, span["end"] / SAMPLE_RATE) for span in found]
