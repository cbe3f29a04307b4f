"""Finds the speech in a sound and embeds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from metric_tools.contract import Code, Unscored
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.by_content import memoised_by_content
from metric_tools.media.loudness import levelled
from metric_tools.models.device import INFERENCE
from metric_tools.models.speech import Span, SpeechDetector
from metric_tools.protocols.multiref import copies
from metric_tools.protocols.multiref.timing import Times, length, pieces, within
from metric_tools.speaker import turns
from metric_tools.speaker.rule import MIN_VOICE_SEC

# Longer speech is embedded in equal parts, since an encoder's memory grows with its input.
MAX_PART = 30 * SAMPLE_RATE
CACHED_REFERENCES = 256  # each takes 35 kB a second


@dataclass(frozen=True)
class Voice:
    spans: list[Span]
    embedding: NDArray[np.float64]  # of unit length; empty where there is no speech
    doubt: float = 0  # what noise and distortion take from its cosine with a reference

    @classmethod
    def unheard(cls, times: Sequence[Times]) -> "Voice":
        """Speech that no encoder has been given."""
        return cls([Span(start, end) for start, end in times], np.empty(0))

    @property
    def seconds(self) -> float:
        return round(sum(span.seconds for span in self.spans), 3)

    @property
    def segments(self) -> list[list[float]]:
        return [[round(span.start, 3), round(span.end, 3)] for span in self.spans]


@dataclass(frozen=True)
class Reference:
    voice: Voice
    fingerprint: copies.Fingerprint  # by which a copy of it is known


class Voices:
    def __init__(self, encoder: torch.nn.Module, device: torch.device, *, level: bool) -> None:
        """`level` brings every sound to one loudness, for an encoder that loudness sways."""
        self.device = device
        self._level = level
        self._encoder = encoder.to(device).eval()
        self._detector = SpeechDetector()
        # Every generator's clip is compared with the same reference, so it is embedded once.
        self.of_reference = memoised_by_content(CACHED_REFERENCES, self._read_reference)

    def speech(self, samples: NDArray[np.float32]) -> list[Times]:
        samples = self._prepared(samples)
        with INFERENCE, torch.inference_mode():
            return list(self._detector.find(samples))

    def of(self, samples: NDArray[np.float32], groups: Sequence[Sequence[Times]]) -> list[Voice]:
        samples = self._prepared(samples)
        return [self._voice(samples, group) if group else Voice.unheard([]) for group in groups]

    def apart(
        self, samples: NDArray[np.float32], speech: Sequence[Times], count: int
    ) -> list[Voice]:
        """That speech, as at most `count` voices."""
        parts = [p for p in pieces(speech, turns.PIECE_SEC) if length([p]) >= MIN_VOICE_SEC]
        embeddings = np.array([voice.embedding for voice in self.of(samples, [[p] for p in parts])])
        return self.of(samples, turns.by_voice(parts, embeddings, count))

    def _read_reference(self, path: str) -> Reference:
        samples = read_sound(path, generated=False)
        return Reference(self.of(samples, [self.speech(samples)])[0], copies.fingerprint(samples))

    def _prepared(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        return levelled(samples) if self._level else samples

    def _voice(self, samples: NDArray[np.float32], times: Sequence[Times]) -> Voice:
        spans = [Span(*span) for span in within(times, [(0, len(samples) / SAMPLE_RATE)])]
        if not spans:
            raise Unscored(Code.BAD_REQUEST, "a step names speech that lies outside the sound")
        with INFERENCE, torch.inference_mode():
            speech = torch.from_numpy(np.concatenate([span.of(samples) for span in spans]))
            parts = speech.to(self.device).tensor_split(math.ceil(len(speech) / MAX_PART))
            embeddings, doubts = zip(*map(self._encoder, parts), strict=True)
            mean = normalize(torch.stack(embeddings).double()).mean(0)
            return Voice(spans, normalize(mean, dim=0).cpu().numpy(), round(fmean(doubts), 6))
