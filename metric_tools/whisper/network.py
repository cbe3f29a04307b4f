"""Whisper itself: what it writes for a sound, how likely it finds another text, and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import (
    DynamicCache,
    EncoderDecoderCache,
    WhisperForConditionalGeneration,
    WhisperProcessor,
)

from metric_tools.contract import Code, Unscored
from metric_tools.media import SAMPLE_RATE
from metric_tools.models.pretrained import load_model
from metric_tools.whisper.draft import continuation
from metric_tools.whisper.encoder import states_of

FRAMES_PER_SEC = 50  # of the encoder's output
PADDING_FRAMES = 100
# Whisper can repeat itself without end. Fast Chinese needs about 10 tokens a second.
TOKENS_PER_SEC, SPARE_TOKENS = 14, 10


@dataclass(frozen=True)
class Encoded:
    """A sound of at most 30 s. Encoding it is most of the work, and any text can then be tried."""

    states: torch.Tensor  # (1, frames, width), padded to 30 s
    seconds: float
    keys: DynamicCache  # the decoder's view of those states, which its first pass fills

    def part(self, start: float, end: float) -> "Encoded":
        """As if the rest were not there. The decoder needs some of the padding to behave."""
        frames = self.states[:, round(start * FRAMES_PER_SEC) : round(end * FRAMES_PER_SEC)]
        states = torch.cat([frames, self.states[:, -PADDING_FRAMES:]], dim=1)
        return Encoded(states, end - start, DynamicCache())

    def lightened(self) -> "Encoded":
        """Without the keys, which take twelve times the memory of the states."""
        return Encoded(self.states, self.seconds, DynamicCache())


@dataclass(frozen=True)
class Reading:
    """A text set against a sound."""

    log_chances: NDArray[np.float32]  # of each token, and then of the text's end
    attention: NDArray[np.float32]  # (heads, tokens + 1, frames): where each of those listens


class Network:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self._processor = WhisperProcessor.from_pretrained(folder, local_files_only=True)
        self._model = load_model(WhisperForConditionalGeneration, folder, device)
        self._config = config = self._model.generation_config
        if not getattr(config, "is_multilingual", False):
            reason = "the recogniser must be multilingual, or it hears every language as English"
            raise Unscored(Code.CANNOT_START, reason)
        self._languages = {name.strip("<|>"): token for name, token in config.lang_to_id.items()}

        layers = self._model.get_decoder().layers
        # Without a list, Whisper's authors take every head of the decoder's later half.
        self._heads = getattr(config, "alignment_heads", None) or [
            (layer, head)
            for layer in range(len(layers) // 2, len(layers))
            for head in range(self._model.config.decoder_attention_heads)
        ]
        # Asking the library for attention would put the decoder on its slow kernel.
        self._queries: dict[int, torch.Tensor] = {}
        for n, layer in enumerate(layers):
            layer.encoder_attn.q_proj.register_forward_hook(
                lambda _, __, output, n=n: self._queries.__setitem__(n, output[0])
            )

    def encode(self, speech: NDArray[np.float32]) -> Encoded:
        features = self._processor(speech, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        seconds, given = len(speech) / SAMPLE_RATE, features.input_features.to(self.device)
        states = states_of(self._model.get_encoder(), given, round(seconds * FRAMES_PER_SEC))
        return Encoded(states, seconds, DynamicCache())

    def first_impression(self, sound: Encoded) -> tuple[dict[str, float], float]:
        """The chance of each language, and the chance that nobody speaks."""
        [logits] = self._logits(sound, [self._config.decoder_start_token_id], self._cache(sound))
        chances = logits[list(self._languages.values())].softmax(0).tolist()
        no_speech = float(logits.softmax(0)[self._config.no_timestamps_token_id - 1])
        return dict(zip(self._languages, chances, strict=True)), no_speech

    def write(self, sound: Encoded, language: str, draft: Sequence[int] = ()) -> list[int]:
        """Greedily. A draft changes no token: those that it guesses rightly just share one pass."""
        cache, tokens, given = self._cache(sound), list[int](), self._opening(language)
        end, barred_first = self._config.eos_token_id, self._config.begin_suppress_tokens or ()
        barred = [token for token in self._config.suppress_tokens or () if token <= end]
        most = SPARE_TOKENS + round(TOKENS_PER_SEC * sound.seconds)
        while len(tokens) < most:
            guess = continuation(tokens, draft)[: most - len(tokens) - 1]
            logits = self._logits(sound, [*given, *guess], cache)[len(given) - 1 :, : end + 1]
            logits[:, barred] = -torch.inf
            if not tokens:
                logits[0, [token for token in barred_first if token <= end]] = -torch.inf
            chosen = logits.argmax(1).tolist()
            right = next((n for n, token in enumerate(guess) if token != chosen[n]), len(guess))
            tokens += guess[:right]
            if chosen[right] == end:
                break
            if right < len(guess):
                cache.crop(right - len(guess))
            given = [chosen[right]]
            tokens += given
        return tokens

    def read(self, sound: Encoded, language: str, tokens: Sequence[int]) -> Reading:
        opening = self._opening(language)
        tokens = tokens[: self._model.config.max_target_positions - len(opening)]
        first = len(opening) - 1  # the place that foretells the first token
        logits = self._logits(sound, [*opening, *tokens], self._cache(sound))[first:]
        chances = logits.log_softmax(1)[range(len(logits)), [*tokens, self._config.eos_token_id]]
        frames, weights = max(1, round(sound.seconds * FRAMES_PER_SEC)), []
        for layer, head in self._heads:
            keys = sound.keys.layers[layer].keys[0, head, :frames]
            size = keys.shape[1]
            queries = self._queries[layer][first:, head * size : (head + 1) * size]
            weights.append((queries @ keys.T / size**0.5).softmax(1))
        return Reading(chances.cpu().numpy(), torch.stack(weights).cpu().numpy())

    def tokens(self, text: str) -> list[int]:
        tokenizer = self._processor.tokenizer
        return list(tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._processor.decode(tokens, clean_up_tokenization_spaces=False))

    def _opening(self, language: str) -> list[int]:
        config = self._config
        task = config.task_to_id["transcribe"]
        start = config.decoder_start_token_id
        return [start, self._languages[language], task, config.no_timestamps_token_id]

    def _cache(self, sound: Encoded) -> EncoderDecoderCache:
        return EncoderDecoderCache(DynamicCache(), sound.keys)

    def _logits(self, sound: Encoded, tokens: list[int], cache: Any) -> torch.Tensor:
        given = torch.tensor([tokens], device=self.device)
        output = self._model(decoder_input_ids=given, encoder_outputs=(sound.states,), cache=cache)
        return output.logits[0]
