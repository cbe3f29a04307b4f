"""Writes down the speech in a sound, in the language in which it is spoken."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from metric_tools.contract import Code, Unscored
from metric_tools.media import SAMPLE_RATE
from metric_tools.media.loudness import levelled
from metric_tools.models.pretrained import load_model
from metric_tools.models.speech import Span, SpeechDetector
from metric_tools.whisper.utterances import utterances
from metric_tools.whisper.words import ErrorCounter, Words

# Whisper can repeat itself without end. Fast Chinese needs about 10 tokens a second.
TOKENS_PER_SEC, SPARE_TOKENS = 14, 10


@dataclass(frozen=True)
class Utterance:
    text: str
    language: str  # as Whisper detected it, such as "en"


class Recogniser:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self._detector = SpeechDetector()
        self._processor = WhisperProcessor.from_pretrained(folder, local_files_only=True)
        self._network = load_model(WhisperForConditionalGeneration, folder, device)
        if not getattr(self._network.generation_config, "is_multilingual", False):
            reason = "the recogniser must be multilingual, or it hears every language as English"
            raise Unscored(Code.CANNOT_START, reason)
        spellings = json.loads((folder / "normalizer.json").read_text(encoding="utf-8"))
        self.words, self.errors = Words(spellings), ErrorCounter(spellings)

    @torch.inference_mode()
    def transcribe(self, samples: NDArray[np.float32]) -> list[Utterance]:
        """Only detected speech is given to Whisper, which finds words in any noise."""
        samples = levelled(samples)
        spans = self._detector.find(samples)
        return [self._utterance(Span(*times).of(samples)) for times in utterances(spans)]

    def _utterance(self, speech: NDArray[np.float32]) -> Utterance:
        features = self._processor(speech, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        encoded = self._network.get_encoder()(features.input_features.to(self.device))
        # Never the prompt's language: told that, Whisper would translate a wrong one into it.
        language = self._processor.decode(self._network.detect_language(encoder_outputs=encoded))
        tokens = self._network.generate(
            encoder_outputs=encoded,
            language=language,
            task="transcribe",
            max_new_tokens=SPARE_TOKENS + round(TOKENS_PER_SEC * len(speech) / SAMPLE_RATE),
            force_unique_generate_call=True,
        )
        text = self._processor.decode(tokens[0], skip_special_tokens=True)
        return Utterance(text.strip(), language.strip("<|>"))
