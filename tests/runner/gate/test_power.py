import math

import numpy as np
import pytest

from multiref_compass.gate.power import Basis, Spread, power_analysis
from multiref_compass.stats.power import PlannedTest, fewest_to_tell_apart, prompts_to_stop
from tests.commands import run
from tests.run_folders import write_run

# Against a model with 3 everywhere, its differences have the deviation 0.57.
NOISY = (3 + 0.57 * math.sqrt(99 / 100) * np.tile([-1, 1], 50)).tolist()


@pytest.mark.parametrize(
    ("trial", "gap", "prompts"),
    [
        (PlannedTest(0.57), 0.2, 119),
        (PlannedTest(0.57), 0.1, 349),
        (PlannedTest(0.57, all_of=14), 0.2, 190),
        (PlannedTest(0.57, "t"), 0.2, 66),
        (PlannedTest(0.57, "t"), 0.1, 257),
        (PlannedTest(0.57, "t", any_of=28), 0.2, 133),
        (PlannedTest(0.57, "t", any_of=28), 0.1, 516),
        (PlannedTest(0.57), 0, None),
        (PlannedTest(0.57), 1e-9, None),
    ],
)
def test_prompts_for_a_gap(trial, gap, prompts):
    assert trial.prompts(gap) == prompts


def test_prompts_at_which_the_gate_stops():
    assert prompts_to_stop(0.57, 0.2) == 114


def test_fewest_prompts_that_tell_models_apart():
    assert [fewest_to_tell_apart(models) for models in (2, 8)] == [6, 11]


def test_more_seeds_save_few_prompts():
    sds = [math.sqrt(2 * (0.3**2 + 0.4**2 / seeds)) for seeds in (1, 3, 5)]
    assert [PlannedTest(sd).prompts(0.2) for sd in sds] == [148, 112, 105]
    assert Spread(Basis.MODELS, sds[2], 1, 5, 0.4).one_seed_sd == pytest.approx(sds[0])


def test_command_gives_the_margin_for_a_size_and_the_size_for_a_margin(tmp_path):
    folder = write_run(
        tmp_path, {"m": {"a": [3] * 100, "b": NOISY}, "none": dict.fromkeys("ab", ["error"] * 100)}
    )
    said = run("power", folder, "--prompts", 349, "--margin", 0.2).stdout
    assert "## What 349 prompts resolve, 80% of the time" in said
    assert (
        "| m | 0.570 | pairs of models | 100% | 0.100 | 0.086 | 0.100 | 0.2 | 119 | 114 |" in said
    )
    assert "none is left out" in said
    with_t = run("power", folder, "--margin", 0.2, "--test", "t").stdout
    assert ("| 0.2 | 66 |\n" in with_t, "--test t" in with_t) == (True, True)
    assert "| - | - | - |" in run("power", folder, "--prompts", 2).stdout
    for flags in (["--metrics", "x"], ["--metrics", "none"], ["--margin", "x=1"], ["--prompts", 1]):
        run("power", folder, *flags, status=2)


def test_prompts_without_a_pair_of_scores_raise_the_count(tmp_path):
    models = {"a": [3] * 200, "b": NOISY + ["not_applicable"] * 100}
    found = power_analysis(write_run(tmp_path, {"m": models}), margin=0.2)
    assert found.metrics["m"].prompts_needed == 2 * 119


@pytest.mark.parametrize(
    ("cells", "source", "sd", "warning"),
    [
        (NOISY, Basis.SCORES, 0.57 * math.sqrt(2), "likely too high"),
        ([[2, 3], [4, 5]] * 50, Basis.SEEDS, math.sqrt(0.5), "New prompts are cheaper"),
    ],
)
def test_one_model_gives_a_rougher_deviation_and_says_so(tmp_path, cells, source, sd, warning):
    folder = write_run(tmp_path, {"m": {"a": cells}})
    spread = power_analysis(folder).metrics["m"].spread
    assert (spread.source, spread.sd) == (source, pytest.approx(sd))
    assert warning in run("power", folder).stdout
