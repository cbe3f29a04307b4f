"""The rows of one id ask for one thing, and ids that ask for one thing are one prompt."""

import numpy as np
import pytest

from multiref_compass import InputError, Scorer, compare, rank
from multiref_compass.history.curves import history
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.sample import Sample
from tests.commands import table, write_manifest
from tests.run_folders import write_run

METRIC = "audio_quality"


def check(first, second):
    row = {"sample_id": "p", "prompt": "A cat.", "video_path": __file__}
    rows = [
        Sample(model_name="a", row=2, **row | first),
        Sample(model_name="b", row=3, **row | second),
    ]
    return check_samples(rows, "clips.csv")


@pytest.mark.parametrize(
    "other",
    [
        {"prompt": "A cinematic cat."},
        {"chinese_prompt": "猫"},
        {"has_speech": False},
        {"spoken_lines": [{"speaker": "", "text": "Hello."}]},
        {"reference_image_paths": [__file__]},
        {"reference_audio_path": __file__},
    ],
)
def test_unlike_rows_under_one_id_are_refused(other):
    with pytest.raises(InputError, match=f"rows 2 and 3 .* 'p' but differ in {next(iter(other))};"):
        check({}, other)


def test_a_reference_is_known_by_its_content(tmp_path):
    for name, content in [("face", "1"), ("copy", "1"), ("another", "2")]:
        (tmp_path / name).write_text(content)
    face, copy, another = (
        {"reference_image_paths": [str(tmp_path / name)]} for name in ("face", "copy", "another")
    )
    assert check(face, copy) == []
    with pytest.raises(InputError, match="differ in reference_image_paths"):
        check(face, another)


def test_a_rewritten_prompt_is_kept_and_changes_no_task(toy):
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 4"], b=["score 3"])
    toy.run()
    first, second = table(toy.manifest)
    unlike = [first, second | {"prompt": "Cinematic."}]
    write_manifest(toy.manifest, unlike)
    assert "in the column rewritten_prompt" in toy.run(status=2).output
    scorer = Scorer(profile=str(toy.folder / "toy.yaml"), metrics="toy")
    with scorer, pytest.raises(InputError, match="differ in prompt"):
        scorer.score(unlike)

    write_manifest(toy.manifest, [first, second | {"rewritten_prompt": "Cinematic."}])
    toy.run()
    assert toy.work["tasks_run"] == 0
    assert table(toy.output / "input_manifest.csv")[1]["rewritten_prompt"] == "Cinematic."


def test_seeds_with_ids_of_their_own_give_the_figures_of_a_seed_column(tmp_path):
    scores = np.random.default_rng(0).uniform(1, 5, (2, 12, 5))
    nested, flat = (
        {METRIC: dict(zip("12", cells.tolist(), strict=True))}
        for cells in (scores, scores.reshape(2, -1))
    )
    seeded = write_run(tmp_path / "seeded", nested)
    as_ids = write_run(tmp_path / "ids", flat, sample=lambda n, _: {"prompt": f"Prompt {n // 5}"})
    assert rank(as_ids).equals(rank(seeded))
    models = {"baseline_model": "1", "candidate_model": "2"}
    assert compare(as_ids, as_ids, 0.1, **models).equals(compare(seeded, seeded, 0.1, **models))
    one, other = (history([run], 0.1).curves[METRIC] for run in (as_ids, seeded))
    assert (one.prompts, one.points[0].interval) == (12, other.points[0].interval)


def test_a_candidate_that_lacks_a_prompts_first_id_is_still_paired(tmp_path):
    def sample(*_):
        return {"prompt": "A cat."}

    old = write_run(tmp_path / "old", {METRIC: {"m": [4, 4, 4]}}, sample=sample)
    new = write_run(tmp_path / "new", {METRIC: {"m": [None, 4, 4]}}, sample=sample)
    [found] = compare(old, new, 0.1).itertuples()
    assert (found.pairs, found.difference, found.difference_with_skips) == (1, 0, -1)


@pytest.mark.parametrize(("columns", "prompts"), [({"prompt": "A cat."}, 1), ({"prompt": ""}, 3)])
def test_a_scorers_table_knows_its_seeds_too(toy, columns, prompts):
    toy.clips(columns, m=["score 4"] * 3)
    with Scorer(profile=str(toy.folder / "toy.yaml"), metrics="toy") as scorer:
        scorer.score(table(toy.manifest)).to_csv(toy.folder / "1.csv")
    assert history([toy.folder / "1.csv"], 0.1).curves["toy"].prompts == prompts
