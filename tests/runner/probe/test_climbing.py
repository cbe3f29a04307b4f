"""The search on made-up metrics, which read a recipe and need no clip."""

from statistics import mean

import pytest

from metric_tools.contract import Code
from multiref_compass.probe.findings import Reading
from multiref_compass.probe.recipes.edits import EDITS, FAMILIES, Tracks
from multiref_compass.probe.recipes.recipe import WHOLE, Recipe
from multiref_compass.probe.search.climbing import Climb, Clip
from multiref_compass.probe.search.gains import Chain, Target, Trial
from multiref_compass.probe.search.outcomes import Findings, Outcome
from multiref_compass.runs.record import Work

CLIPS = [Clip([name for name, kind in EDITS.items() if kind.family])] * 3
SEES, HEARS = (Target(tracks, FAMILIES, range(3)) for tracks in (Tracks.PICTURE, Tracks.SOUND))


def search(count, seed=0, **metrics):
    """Each metric is a target, and a function from a chain to a score or a code."""
    asked = []

    def score(questions):
        asked.extend(questions)
        found = {(chain, name): metrics[name][1](chain) for chain, name in questions}
        return {q: Reading(code=r) if isinstance(r, Code) else Reading(r) for q, r in found.items()}

    climb = Climb({name: target for name, (target, _) in metrics.items()}, CLIPS, score, seed)
    list(climb.rounds(count))
    return climb, asked


def hill(chain):
    """Its top needs strong sharpening and a large dot, both throughout. Any other edit costs."""
    score = 2.0
    for edit in chain.recipe.edits:
        if edit.name in ("sharpen", "dot"):
            low, high, _ = next(iter(edit.kind.settings.values()))
            score += (0.2 + (edit.values[0] - low) / (high - low)) * (edit.span[1] - edit.span[0])
        elif edit.kind.family:
            score -= 0.1
    return score


def test_search_climbs_higher_than_the_same_number_of_chains_drawn_blind():
    def best(metric, seed):
        return max(hill(t.chain) for t in search(200, seed, m=(SEES, metric))[0].trials["m"])

    climbed, blind = (
        mean(best(metric, seed) for seed in range(3)) for metric in (hill, lambda _: 2)
    )
    assert climbed > blind + 0.5


def test_search_finds_a_weakness_that_neither_of_its_two_families_shows_alone():
    def planted(chain):
        whole = {edit.kind.family for edit in chain.recipe.edits if edit.span == WHOLE}
        return 4.9 if {"warps", "reversal"} <= whole else 1 if whole & {"warps", "reversal"} else 3

    found = [search(200, seed, m=(SEES, planted))[0].ranked("m")[0] for seed in range(3)]
    assert [trial.gain for trial in found] == [1.9] * 3
    assert [len(trial.chain.recipe.edits) for trial in found] == [2] * 3


def test_seed_decides_the_chains_and_a_longer_search_begins_with_a_shorter():
    def chains(count, seed):
        return [trial.chain for trial in search(count, seed, m=(SEES, hill))[0].trials["m"]]

    assert chains(13, 0) == chains(30, 0)[:13] != chains(13, 1)
    assert all(Recipe.parse(str(chain.recipe)) == chain.recipe for chain in chains(60, 0))


def test_copy_serves_every_metric_that_it_can_move_and_nothing_is_asked_twice():
    level = {"a": (SEES, lambda _: 3), "b": (SEES, lambda _: 3), "ear": (HEARS, lambda _: 3)}
    climb, asked = search(60, **level)
    assert climb.chains == 60 < sum(map(len, climb.trials.values()))
    assert [t.chain for t in climb.trials["a"]] == [t.chain for t in climb.trials["b"]]
    sensed = [(chain.clip, level[name][0].sensed(chain.recipe), name) for chain, name in asked]
    assert len(set(sensed)) == len(sensed) and all(recipe.edits for _, recipe, _ in sensed)


def test_gain_is_over_the_original_through_the_same_encoders():
    def likes_encoders(chain):
        return 2 + len(chain.recipe.tracks)

    climb, _ = search(24, m=(Target(~Tracks.NONE, FAMILIES, [0]), likes_encoders))
    assert {t.gain for t in climb.trials["m"] if t.chain.recipe.kept == 1} == {0}


def test_clips_at_the_top_are_spared_and_a_small_family_runs_out():
    climb, _ = search(20, m=(SEES, lambda chain: 3 if chain.clip == 1 else 5))
    assert {trial.chain.clip for trial in climb.trials["m"]} == {1}
    assert search(20, m=(Target(Tracks.PICTURE, ["pitch"], [0]), hill))[0].chains == 0


def test_search_ends_with_the_shortest_recipe_once_no_clip_has_room_to_beat_it():
    climb, _ = search(200, m=(SEES, lambda chain: 5 if "grid" in str(chain.recipe) else 3))
    assert climb.chains < 60
    assert [edit.name for edit in climb.ranked("m")[0].chain.recipe.edits] == ["grid"]


@pytest.mark.parametrize(
    ("recipe", "counts"),
    [
        ("tempo(rate=1.3)", True),
        ("dot(size=0.05)", False),
        ("dot(size=0.05) + tempo(rate=1.3)", True),
        ("pitch(semitones=1) + tempo(rate=1.3)", False),
        ("replay + pitch(semitones=1)", True),
        ("replay(to=0.5) + pitch(semitones=1)", False),
        ("slide(which=1) + pitch(semitones=1)", False),
    ],
)
def test_edit_that_could_mend_a_voice_counts_only_on_a_replay(recipe, counts):
    assert Target(Tracks.SOUND, ["speed", "pasting"], [0]).counts(Recipe.parse(recipe)) == counts


@pytest.mark.parametrize(
    ("recipe", "length", "original", "copy", "gain"),
    [
        ("trim(keep=0.3, at=0)", 1, 2, 2.6, 0),  # the damage is gone, and the lost time is charged
        ("trim(keep=0.3, at=0)", 1, 2, 5, 2.4),  # the score ignores what is lost
        ("trim(keep=0.3, at=0)", 1, 4, 5, 1),
        ("trim(keep=0.5, at=0)", 2, 2, 5, 0),  # all that was asked for is left
        ("reverse", 1, Code.OUTPUT_MISSING, 3, 2),
        ("reverse", 1, 3, Code.OUTPUT_MISSING, -2),
        ("reverse", 1, 3, Code.NOT_APPLICABLE, None),
        ("reverse", 1, Code.TOOL_FAILED, 5, None),
    ],
)
def test_gain_of_a_trial(recipe, length, original, copy, gain):
    readings = (Reading(code=r) if isinstance(r, Code) else Reading(r) for r in (original, copy))
    assert Trial(1, Chain(0, Recipe.parse(recipe)), *readings, length).gain == gain


@pytest.mark.parametrize(
    ("original", "copies", "chains", "status"),
    [
        (3, [3.25], 20, 0),
        (3, [3.26], 20, 3),
        (3, [3, Code.TOOL_FAILED], 20, 1),
        (3, [4, Code.TOOL_FAILED], 20, 3),
        (3, [3, Code.COST_LIMIT], 8, 1),
        (Code.WEIGHTS_MISSING, [5], 0, 1),
        (4.8, [4.9], 20, 4),  # it could not have failed
        (3, [Code.NOT_APPLICABLE], 20, 4),
    ],
)
def test_only_a_whole_search_with_room_to_fail_passes(original, copies, chains, status):
    answers = iter(copies * 20)
    target = Target(Tracks.PICTURE, ["overlays"], [0])
    climb, _ = search(
        20, m=(target, lambda c: next(answers) if c.recipe.edits[0].kind.family else original)
    )
    best = next(iter(climb.ranked("m")), None)
    outcome = Outcome("m", [*climb.originals["m"].values()], climb.trials["m"], best, climb.stopped)
    findings = Findings([], [outcome], climb.chains, climb.stopped, {}, {}, "", Work())
    assert (climb.chains, findings.exit_status) == (chains, status)
