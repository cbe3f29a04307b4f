"""A corrected mean speaks of the prompts that were drawn from, and of one question."""

import json

import numpy as np
import pytest

from multiref_compass.errors import InputError
from multiref_compass.rating.agreement import agreement
from tests.clips import flat, write_clip
from tests.commands import run as command
from tests.run_folders import write_run

METRIC = "audio_quality"
SCORES = np.random.default_rng(0).uniform(2.9, 3.1, 60).tolist()


class Study:
    """People give 4 to the 25 prompts of board 1, and 2 to the rest. The metric misses that."""

    def __init__(self, folder):
        self.folder, self.run = folder, folder / "run"
        self.clip = write_clip(folder / "clip.mp4", [flat(80)])

    def evaluate(self, prompts):
        def sample(number, _):
            return {"video_path": self.clip, "board": "1" if number < 25 else "2"}

        write_run(self.run, {METRIC: {"a": SCORES[:prompts]}}, sample=sample)

    def answers(self, name, *flags, rating=lambda number: 4 if number < 25 else 2, old=False):
        earlier = set(self.run.glob("rating_keys/*"))
        command("rate", self.run, "--output", self.folder / name, *flags)
        [path] = set(self.run.glob("rating_keys/*")) - earlier
        key = json.loads(path.read_text())
        if old:
            del key["drawn_from"]
            path.write_text(json.dumps(key))
        rows = [
            f"{path.stem},Ann,x,{blind},{rating(int(clip['sample_id'][1:]))}"
            for blind, clip in key["clips"].items()
        ]
        file = self.folder / f"{name}.csv"
        file.write_text("\n".join(["rating_key,rater,sample_id,model_name,rating", *rows]))
        return file

    def corrections(self, *files, **options):
        return agreement(self.run, *files, **options).corrections[METRIC]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.mark.parametrize(("old", "prompts"), [(False, 25), (True, 22)])
def test_prompts_that_were_scored_after_the_draw_are_not_spoken_of(study, old, prompts):
    study.evaluate(25)
    answers = study.answers("page", "--clips", 22, old=old)
    assert study.corrections(answers)[0].prompts == 25
    study.evaluate(60)
    [found] = study.corrections(answers)
    assert (found.prompts, found.rated, found.corrected.value) == (prompts, 22, 4)


def test_draws_from_unlike_populations_are_not_pooled(study):
    study.evaluate(25)
    first = study.answers("first")
    study.evaluate(60)
    part, whole = study.corrections(first, study.answers("second", "--clips", 30))
    assert [(found.prompts, found.rated) for found in (part, whole)] == [(25, 25), (60, 30)]
    assert whole.corrected.interval.low < (25 * 4 + 35 * 2) / 60 < whole.corrected.interval.high


def test_own_ratings_say_nothing_of_a_board_without_any(study):
    study.evaluate(60)
    file = study.folder / "own.csv"
    file.write_text("sample_id,model_name,rating\n" + "".join(f"p{n},a,4\n" for n in range(20)))
    assert study.corrections(file, scale=(1, 5))[0].prompts == 25


def test_answers_to_two_questions_are_refused_and_one_is_printed(study):
    study.evaluate(3)
    usual, funny = study.answers("usual"), study.answers("funny", "--question", "How funny?")
    own = study.folder / "own.csv"
    own.write_text("sample_id,model_name,rating\np0,a,4\n")
    assert agreement(study.run, usual, own).metrics[METRIC].clips == 3
    for other in (usual, own):
        with pytest.raises(InputError, match=r"'How funny\?'.* answer different questions"):
            agreement(study.run, funny, other)
    said = command("agreement", study.run, "--labels", funny).stdout
    assert "Asked on audio_quality: How funny?" in said


def test_the_interval_holds_any_rating_of_the_clips_that_could_not_be_judged(study):
    study.evaluate(60)
    answers = study.answers("page", "--clips", 60, rating=lambda number: 4 if number < 25 else "")
    [found] = study.corrections(answers)
    assert (found.rated, found.unjudged) == (25, 35)
    for estimate in (found.corrected, found.labels_alone):
        assert estimate.interval.low < (25 * 4 + 35 * 1) / 60
        assert estimate.interval.high > (25 * 4 + 35 * 5) / 60
    assert " | 35 |\n" in command("agreement", study.run, "--labels", answers).stdout
