"""Writes down the speech in a sound, in the language in which it is spoken, with its times."""

import json
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from metric_tools.media.loudness import levelled
from metric_tools.models.speech import Span, SpeechDetector
from metric_tools.protocols.multiref.echo import FAINT_TO_PLAIN, echo
from metric_tools.protocols.multiref.timing import Times, within
from metric_tools.whisper.network import FRAMES_PER_SEC, Encoded, Network
from metric_tools.whisper.overlap import overlaps
from metric_tools.whisper.script import pieces_of
from metric_tools.whisper.utterances import by_language, utterances
from metric_tools.whisper.word_times import token_frames
from metric_tools.whisper.words import ErrorCounter, Words

MIN_SPEECH_MS = MIN_SILENCE_MS = 100  # a word such as "Cut!", and a breath between two speakers
MIN_PHRASE_SEC, SURE_OF_LANGUAGE = 0.4, 0.8  # for a phrase to have a language of its own
# Whisper finds words in music and noise too, but thinks less of them.
MAYBE_NO_SPEECH, LOW_CONFIDENCE = 0.2, -0.8
MOST_REPEATS = 3  # of the average word; once it repeats itself, Whisper is sure of each next word
MOST_KEPT_WHOLE = 4  # utterances, for memory's sake


@dataclass(frozen=True)
class Utterance:
    sound: Encoded
    language: str  # as Whisper detected it, such as "en"
    pieces: list[str]  # its written words
    times: list[Times]  # of each piece
    speech: list[Times]
    overlaps: list[Times]  # of two voices
    log_chance: float  # of the whole text
    confidence: float  # the same, for each token
    no_speech: float  # Whisper's chance that nobody speaks

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    @property
    def may_be_invented(self) -> bool:
        is_loop = len(self.pieces) > MOST_REPEATS * len(set(self.pieces))
        return self.no_speech > MAYBE_NO_SPEECH and (is_loop or self.confidence < LOW_CONFIDENCE)


class Recogniser:
    """Its callers hold the lock `INFERENCE`."""

    def __init__(self, name: str, folder: Path, device: torch.device) -> None:
        self.name, self.device = name, device
        self._detector = SpeechDetector()
        self._network = Network(folder, device)
        spellings = json.loads((folder / "normalizer.json").read_text(encoding="utf-8"))
        self.words, self.errors = Words(spellings), ErrorCounter(spellings)

    @torch.inference_mode()
    def transcribe(self, samples: NDArray[np.float32], expected: str = "") -> list[Utterance]:
        """Only detected speech is given to Whisper, which finds words in any noise.

        `expected` saves time where it is right, and never changes what is written.
        """
        samples = levelled(samples)
        draft = self._network.tokens(" " * expected.isascii() + expected) if expected else []
        speech = self._detector.find(samples, MIN_SPEECH_MS, MIN_SILENCE_MS)
        heard: list[Utterance] = []
        for whole in utterances(speech):
            sound, phrases = self._network.encode(Span(*whole).of(samples)), within(speech, [whole])
            parts = by_language(whole, self._languages(sound, whole[0], phrases))
            for part in parts:
                if len(parts) > 1:
                    sound = self._network.encode(Span(*part).of(samples))
                said = self._utterance(sound, part[0], within(phrases, [part]), draft)
                if said.overlaps and echo(Span(*part).of(samples)) > FAINT_TO_PLAIN[0]:
                    said = replace(said, overlaps=[])  # it is one voice twice
                is_kept = len(heard) < MOST_KEPT_WHOLE
                heard.append(said if is_kept else replace(said, sound=sound.lightened()))
        return heard

    @torch.inference_mode()
    def log_chance(self, said: Utterance) -> float:
        """That its pieces are what was said."""
        tokens = self._network.tokens("".join(said.pieces))
        return float(self._network.read(said.sound, said.language, tokens).log_chances.sum())

    @torch.inference_mode()
    def support(self, said: Utterance, line: str) -> float:
        """The log of how much likelier the sound makes it that the utterance opens with `line`."""
        tokens = self._network.tokens(" " * line.isascii() + line.rstrip(".!?…。！？"))
        hearing, deaf = (
            self._network.read(sound, said.language, tokens).log_chances[:-1].sum()
            for sound in (said.sound, said.sound.part(0, 0))
        )
        return float(hearing - deaf)

    def _languages(
        self, sound: Encoded, origin: float, phrases: list[Times]
    ) -> list[tuple[Times, str | None]]:
        def language(start: float, end: float) -> str | None:
            if len(phrases) == 1 or end - start < MIN_PHRASE_SEC:
                return None
            chances, _ = self._network.first_impression(sound.part(start - origin, end - origin))
            return next((n for n, chance in chances.items() if chance >= SURE_OF_LANGUAGE), None)

        return [(phrase, language(*phrase)) for phrase in phrases]

    def _utterance(
        self, sound: Encoded, origin: float, speech: list[Times], draft: list[int]
    ) -> Utterance:
        # Never the prompt's language: told that, Whisper would translate a wrong one into it.
        chances, no_speech = self._network.first_impression(sound)
        language = max(chances, key=chances.__getitem__)
        tokens = self._network.write(sound, language, draft)
        reading = self._network.read(sound, language, tokens)

        pieces = pieces_of(self._network.text(tokens))
        frames = np.array(token_frames(reading.attention)).reshape(-1, 2)
        times = self._piece_times(pieces, tokens, origin + frames / FRAMES_PER_SEC)
        states = sound.states[0, : round(sound.seconds * FRAMES_PER_SEC)].cpu().numpy()
        at_once = [(origin + start, origin + end) for start, end in overlaps(states, self.name)]
        total, mean = float(reading.log_chances.sum()), float(reading.log_chances.mean())
        return Utterance(sound, language, pieces, times, speech, at_once, total, mean, no_speech)

    def _piece_times(
        self, pieces: list[str], tokens: list[int], times: NDArray[np.float64]
    ) -> list[Times]:
        """A token may hold several characters, or a part of one."""
        written = [self._network.text(tokens[: n + 1]) for n in range(len(tokens))]
        lengths = [len(text) for text in written]
        whole = [len(text.rstrip("\ufffd")) for text in written]
        found = []
        for start, end in pairwise(accumulate(map(len, pieces), initial=0)):
            first = min(int(np.searchsorted(lengths, start, "right")), len(tokens) - 1)
            last = min(int(np.searchsorted(whole, end)), len(tokens) - 1)
            found.append((float(times[first, 0]), float(times[last, 1])))
        return found
