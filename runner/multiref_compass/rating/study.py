"""Chooses what to ask about which clips of a run, and checks that they are those it scored."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metric_tools.contract import Unscored
from metric_tools.storage.store import digest
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.clip_parts import source_of
from multiref_compass.manifest.sample import Sample, as_list, describe
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.grid import Scores
from multiref_compass.runs.rating_keys import Mode, shuffled
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.correction import ADVISED_PROMPTS

# By the name that a prompt calls them, as in @Image1.
REFERENCES = {
    "Video": "reference_video_path",
    "Image": "reference_image_paths",
    "Audio": "reference_audio_path",
}


@dataclass(frozen=True)
class DrawnPrompt:
    clips: tuple[Sample, ...]  # one of each model that has a score on it, in a random order

    def screens(self, mode: Mode) -> list[tuple[Sample, ...]]:
        """Pairs go round in a ring, so that every clip is shown equally often."""
        if mode == "rate":
            return [(clip,) for clip in self.clips]
        if len(self.clips) == 2:
            return [self.clips]
        return list(zip(self.clips, (*self.clips[1:], self.clips[0]), strict=True))


@dataclass(frozen=True)
class Study:
    run: Path
    mode: Mode
    questions: dict[str, str]  # by name
    seed: int
    prompts: list[DrawnPrompt]
    drawn_from: dict[str, list[str]]  # by model: the sample ids that have a score

    @property
    def clips(self) -> list[Sample]:
        return [clip for prompt in self.prompts for clip in prompt.clips]


def plan_study(
    folder: Path,
    mode: Mode,
    metric: Sequence[str],
    question: str | None,
    ask: Sequence[str],
    clips: int | None,
    seed: int,
) -> Study:
    """It draws from the clips that have a score on any asked metric, or on any at all."""
    run, scores = open_run(folder), load_scores(folder)
    questions = _questions(scores, metric, question, ask)
    metrics = [name for name in questions if name in scores.metrics] or scores.metrics
    score = np.fmax.reduce([scores.metrics[name].row_score for name in metrics])
    scored = [s for s in run.samples() if np.isfinite(score[scores.places[s.identity]])]
    drawn_from = {
        model: sorted({s.sample_id for s in scored if s.model_name == model})
        for model in scores.models
    }
    drawn = draw(scored, mode, clips, seed, scores.prompt_of)
    study = Study(folder, mode, questions, seed, drawn, drawn_from)
    digests = FileDigests()
    faults = (fault for clip in study.clips for fault in _faults(clip, digests))
    refuse(folder, list(dict.fromkeys(faults)))
    if uneven := [p.clips[0].sample_id for p in drawn if len(set(map(_asked, p.clips))) > 1]:
        warn(
            f"on {len(uneven)} of the prompts, such as {uneven[0]}, the models' rows differ in "
            "text or references; raters see the commonest, since a row's own would give it away"
        )
    return study


def shown_row(prompt: DrawnPrompt) -> Sample:
    """The row whose text and references stand for the prompt's."""
    asked = list(map(_asked, prompt.clips))
    return max(prompt.clips, key=lambda clip: asked.count(_asked(clip)))


def _asked(clip: Sample) -> str:
    files = [clip.file_sha256.get(field) for field in REFERENCES.values()]
    return digest([clip.prompt, clip.spoken_lines, files])


def _questions(
    scores: Scores, metrics: Sequence[str], wording: str | None, own: Sequence[str]
) -> dict[str, str]:
    scored = [name for name, metric in scores.metrics.items() if np.isfinite(metric.score).any()]
    if not scored:
        raise InputError("the run has no score to hold ratings against")
    if wording and len(metrics) > 1:
        raise InputError("--question words one metric's question; for more, use --ask METRIC=TEXT")
    if not metrics and (wording or not own):
        metrics = scored[:1]
    questions = {name: wording or catalogue().questions.get(name, "") for name in metrics}
    worded = [(name.strip(), text.strip()) for name, _, text in (a.partition("=") for a in own)]
    if not all(map(all, worded)) or len(dict(worded)) < len(worded):
        raise InputError("give each --ask as NAME=TEXT, with a name of its own")
    questions |= dict(worded)
    for name, text in questions.items():
        if name in {*metrics, *scores.metrics} and name not in scored:
            raise InputError(f"the run has no score for {name!r}; it has {', '.join(scored)}")
        if not text:
            raise InputError(f"{name} has no question for raters; give one with --question")
    return questions


def _faults(clip: Sample, digests: FileDigests) -> list[str]:
    try:
        frames = source_of(clip).frames
    except Unscored as fault:
        return [f"{describe(clip.identity)}: {fault.reason}"]
    faults = []
    for field in ("video_path", "audio_path", *REFERENCES.values()):
        recorded = dict(enumerate(clip.file_sha256.get(field, ())))
        for place, path in enumerate(as_list(clip.field(field))):
            is_folder = field == "video_path" and frames
            now = digest(list(map(digests.of, frames))) if is_folder else digests.of(path)
            if now is None:
                faults.append(f"{path} is missing or cannot be read")
            elif recorded.get(place) not in (None, now):
                faults.append(f"{path} has changed since it was scored; evaluate again")
    return faults


def draw(
    scored: Iterable[Sample],
    mode: Mode,
    clips: int | None,
    seed: int,
    prompt_of: Mapping[str, str] | None = None,
) -> list[DrawnPrompt]:
    """Whole prompts, so that models are rated on the same ones; one seed of each model.

    A score decides nothing here, or the labels could not correct it.
    """
    rows: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in sorted(scored, key=lambda sample: sample.identity):
        prompt = prompt_of[sample.sample_id] if prompt_of else sample.sample_id
        rows[prompt][sample.model_name].append(sample)
    prompts = {name: models for name, models in rows.items() if mode == "rate" or len(models) > 1}
    if not prompts:
        raise InputError("--mode choose needs a prompt on which two models have a score")
    most = max(map(len, prompts.values()))
    if clips is not None and clips < most:
        raise InputError(f"--clips must be at least {most}, for one prompt of every model")

    chance = random.Random(seed)
    drawn = []
    for name in shuffled(prompts, chance)[: ADVISED_PROMPTS if clips is None else clips // most]:
        chosen = [chance.choice(seeds) for seeds in prompts[name].values()]
        chance.shuffle(chosen)
        drawn.append(DrawnPrompt(tuple(chosen)))
    return drawn
