"""Finds the speech in a sound and embeds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.by_content import memoised_by_content
from metric_tools.media.loudness import levelled
from metric_tools.models.device import INFERENCE
from metric_tools.models.speech import Span, SpeechDetector
from metric_tools.speaker import turns
from metric_tools.speaker.replay import Times, without

# Longer speech is embedded in equal parts, since an encoder's memory grows with its input.
MAX_PART = 30 * SAMPLE_RATE
CACHED_REFERENCES = 4096


@dataclass(frozen=True)
class Voice:
    spans: list[Span]
    embedding: NDArray[np.float64]  # of unit length; empty where there is no speech

    @property
    def seconds(self) -> float:
        return round(sum(span.seconds for span in self.spans), 3)

    @property
    def segments(self) -> list[list[float]]:
        return [[round(span.start, 3), round(span.end, 3)] for span in self.spans]


class Voices:
    def __init__(self, encoder: torch.nn.Module, device: torch.device, *, level: bool) -> None:
        """`level` brings every sound to one loudness, for an encoder that loudness sways."""
        self.device = device
        self._level = level
        self._encoder = encoder.to(device).eval()
        self._detector = SpeechDetector()
        # Every generator's clip is compared with the same reference, so it is embedded once.
        self.of_reference = memoised_by_content(CACHED_REFERENCES, self._read_reference)

    def _read_reference(self, path: str) -> Voice:
        return self.of(read_sound(path, generated=False))

    def of(self, samples: NDArray[np.float32], outside: Sequence[Times] = ()) -> Voice:
        if self._level:
            samples = levelled(samples)
        with INFERENCE, torch.inference_mode():
            found = self._detector.find(samples)
        return self._voice(samples, without(found, outside))

    def apart(self, samples: NDArray[np.float32], speech: Voice, count: int) -> list[Voice]:
        """The speech of that sound, as at most `count` voices."""
        if self._level:
            samples = levelled(samples)
        pieces = turns.pieces(speech.spans)
        embeddings = np.array([self._voice(samples, [p]).embedding for p in pieces])
        return [self._voice(samples, group) for group in turns.by_voice(pieces, embeddings, count)]

    def _voice(self, samples: NDArray[np.float32], times: Sequence[Times]) -> Voice:
        spans = [Span(start, end) for start, end in times]
        if not spans:
            return Voice([], np.empty(0))
        with INFERENCE, torch.inference_mode():
            speech = torch.from_numpy(np.concatenate([span.of(samples) for span in spans]))
            parts = speech.to(self.device).tensor_split(math.ceil(len(speech) / MAX_PART))
            embeddings = normalize(torch.stack([self._encoder(part) for part in parts]).double())
            return Voice(spans, normalize(embeddings.mean(0), dim=0).cpu().numpy())
