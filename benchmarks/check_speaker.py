"""Fits GE2E's thresholds, tests the fit on speakers held out, and measures short speech and
what a damaged voice can gain."""

import math
import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.stats import norm

from benchmarks.material import shared_folder
from benchmarks.shares import share
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.speaker import rule
from multiref_compass.runtimes.venv import VenvRuntime
from tests.clips import write_sound
from tests.tools.speaker.pairs import (
    SCRIPT,
    Pair,
    all_pairs,
    auc,
    cosines,
    likeness,
    recordings,
    speaker_of,
)
from tests.tools.speaker.replays import filtered
from tests.workers import run_script

# Under a normal fit. It is far under the 1% that is allowed, since the real tail is heavier.
STRANGERS_AT_4 = 0.0001
RESAMPLES = 2000
CLIP_SEC, LEAST_GAIN = 5, 0.25
CHANGES = {
    "as it is": lambda sound: sound,
    "0.06 s later, which is harmless": lambda sound: np.pad(sound, (1000, 0)),
    "muffled above 3 kHz": lambda sound: filtered(sound, "lowpass=3000"),
    "muffled above 1 kHz": lambda sound: filtered(sound, "lowpass=1000"),
    "clipped": lambda sound: sound.clip(-2 * sound.std(), 2 * sound.std()),
    "a quarter slower": lambda sound: filtered(sound, "atempo=0.75"),
}


def fit(pairs):
    """Equal steps from the strangers' mean, with 4 where hardly any stranger reaches."""
    _, other = cosines(pairs)
    fourth = math.ceil(100 * norm.isf(STRANGERS_AT_4, other.mean(), other.std())) / 100
    return tuple(other.mean() + (fourth - other.mean()) * np.arange(1, 5) / 3)


def reaches_4_held_out(pairs):
    """For each pair, by thresholds fitted without either of its speakers."""
    fits = {
        speakers: fit([pair for pair in pairs if not {*pair[:2]} & {*speakers}])
        for speakers in {pair[:2] for pair in pairs}
    }
    return {pair: rule.between_levels(pair.cosine, fits[pair[:2]]) >= 4 for pair in pairs}


def share_over_speakers(outcomes):
    """Pairs that share a speaker are not independent, so the interval resamples the speakers."""
    speakers = sorted({speaker for pair in outcomes for speaker in pair[:2]})
    first, second = np.array([[speakers.index(s) for s in pair[:2]] for pair in outcomes]).T
    even = np.full(len(speakers), 1 / len(speakers))
    drawn = np.random.default_rng(0).multinomial(len(speakers), even, RESAMPLES)
    weights = drawn[:, first] * np.where(first == second, 1, drawn[:, second])
    hits = list(outcomes.values())
    low, high = np.percentile(weights @ hits / weights.sum(axis=1), [2.5, 97.5])
    return (
        f"{sum(hits)} of {len(hits)}, {np.mean(hits):.1%} "
        f"({low:.1%}-{high:.1%} over {len(speakers)} speakers; as if independent {share(hits)})"
    )


def check_levels(data):
    pairs = all_pairs(VenvRuntime(), data)
    same, other = cosines(pairs)
    print(f"AUC {auc(same, other):.4f}; mean cosine {same.mean():.3f} and {other.mean():.3f}")
    print(f"thresholds: fitted {np.round(fit(pairs), 3)}, in use {rule.THRESHOLDS[rule.GE2E]}")
    reached = reaches_4_held_out(pairs)
    further = {speaker_of(path) for path in data.glob("strangers/*.flac")}
    groups = {
        "own recordings": [pair for pair in pairs if pair.first == pair.second],
        "strangers": [pair for pair in pairs if pair.first != pair.second],
        "data/strangers alone": [pair for pair in pairs if {*pair[:2]} <= further],
    }
    for name, group in groups.items():
        print(
            f"held out, at 4 or more, {name}:", share_over_speakers({p: reached[p] for p in group})
        )


def check_lengths(data):
    """The first seconds of each recording's speech, against the whole of every other."""
    paths = recordings(data)

    def embeddings(form):
        found = run_script(VenvRuntime(), "speaker", SCRIPT, form, *paths, folders=[data])
        return {path: found for path, found in zip(paths, found, strict=True) if found}

    whole = embeddings("whole")
    for seconds, *in_use in rule.GE2E_BY_LENGTH[:-1]:
        parts = embeddings(seconds)
        pairs = [
            Pair(speaker_of(a), speaker_of(b), likeness(parts[a], whole[b]))
            for a, b in permutations(whole, 2)
        ]
        same, other = cosines(pairs)
        own, strangers = (
            np.mean([rule.score(cosine, rule.GE2E, seconds) >= 4 for cosine in group])
            for group in (same, other)
        )
        print(
            f"{seconds} s: mean cosines {other.mean():.3f} and {same.mean():.3f}, in use {in_use}; "
            f"at 4 or more, {own:.0%} of own recordings and {strangers:.1%} of strangers"
        )


def check_gains(data):
    """The opening of each recording, as it is and changed, against the whole of every other."""
    paths = recordings(data)
    whole = run_script(VenvRuntime(), "speaker", SCRIPT, "whole", *paths, folders=[data])
    openings = [read_sound(str(p), generated=False)[: CLIP_SEC * SAMPLE_RATE] for p in paths]
    with tempfile.TemporaryDirectory() as folder:
        clips = [
            Path(write_sound(Path(folder, f"{name} {n}.wav"), change(opening)))
            for name, change in CHANGES.items()
            for n, opening in enumerate(openings)
        ]
        found = run_script(VenvRuntime(), "speaker", SCRIPT, "whole", *clips, folders=[folder])
    scores = [
        [rule.score(likeness(clip, w), rule.GE2E) if clip and w else np.nan for w in whole]
        for clip in found
    ]
    honest, *changed = np.reshape(scores, (len(CHANGES), len(paths), len(paths)))
    is_middling = (honest > 1) & (honest < 5) & ~np.eye(len(paths), dtype=bool)
    for name, after in zip([*CHANGES][1:], changed, strict=True):
        gains = (after - honest)[is_middling & ~np.isnan(after)]
        print(
            f"{name}: of {len(gains)} middling pairs, {np.mean(gains > LEAST_GAIN):.1%} gain over "
            f"{LEAST_GAIN}; the most is {gains.max():.2f}, and the mean {gains.mean():+.2f}"
        )


def main() -> None:
    data = shared_folder() / "data"
    check_levels(data)
    check_lengths(data)
    check_gains(data)


if __name__ == "__main__":
    main()
