import json

import pandas as pd
import pytest

from tests.run_folders import write_run
from tests.runner.history.test_history import cells
from tests.runner.leaderboard.report.conftest import _window, reader  # noqa: F401

REWARD, OTHER = "visual_quality", "entity_fidelity"
RISING, FALLING = (2, 2.5, 3, 3.5, 4), (4, 4, 4, 3, 2.5)


def course(means):
    return {f"step-{n}": cells(mean, n) for n, mean in enumerate(means, 1)}


def tables(folder, rewards):
    """As a scorer saves them, with the trainer's column added. Later ones list their rows anew."""
    fixed = {"status": "scored", "code": "", "provenance": json.dumps({"backend": "b"})}
    for n, (step, scores) in enumerate(course(FALLING).items()):
        table = pd.DataFrame({"sample_id": range(8), "model_name": step, OTHER: scores})
        table = table.assign(**{f"{OTHER}.{key}": value for key, value in fixed.items()})
        table = table if rewards[n] is None else table.assign(**{"My Reward": rewards[n]})
        table.sample(frac=1, random_state=n).to_csv(folder / f"{step}.csv")
    return sorted(folder.glob("step-*.csv"))


def test_alarm_is_marked_on_the_reward_and_on_what_falls(tmp_path, history):
    level = course([4] * 5)
    scores = {OTHER: course(FALLING), REWARD: course(RISING), "audio_quality": level}
    folder = write_run(tmp_path / "run", scores)
    rows = history(folder, "--trained-on", REWARD).groupby("metric")
    marks = ["", "", "", "began", "continues"]
    expected = {REWARD: marks, OTHER: marks, "audio_quality": [""] * 5}
    assert rows["hacking"].agg(list).to_dict() == expected
    assert list(rows["trained_on"].first().loc[lambda cell: cell == "yes"].index) == [REWARD]
    assert (
        f"Reward hacking from step-4. {OTHER} falls from step-4 on, and ends 1.50 below its best, "
        f"while {REWARD} rises by 1.00 from step-3 to step-5."
    ) in history.printed
    assert "Reward hacking from step-4." in (tmp_path / "out/history.html").read_text()

    history(folder, "--trained-on", REWARD, "--metrics", OTHER)
    assert "Reward hacking from step-4." in history.printed
    assert set(history(folder)["hacking"]) == {""}
    assert "hacking" not in history.printed.replace(tmp_path.name, "")


@pytest.mark.parametrize(
    ("reward", "other", "said"),
    [
        (RISING, course([4] * 5), "No reward hacking is shown: no other metric has a lasting drop"),
        ((2, 3, 4, 3, 3), course(FALLING), f"a drop in {OTHER}, but no rise in {REWARD} is shown"),
        (RISING, {step: ["error"] * 8 for step in course(RISING)}, "cannot be looked for"),
        (RISING, {n: c[:3] + ["not_applicable"] * 5 for n, c in course(FALLING).items()}, "cannot"),
    ],
)
def test_no_alarm_says_why(tmp_path, history, reward, other, said):
    folder = write_run(tmp_path / "run", {REWARD: course(reward), OTHER: other})
    assert set(history(folder, "--trained-on", REWARD)["hacking"]) == {""}
    assert said in history.printed


def test_going_silent_to_please_an_indicative_reward_is_hacking(tmp_path, history):
    silent = course([4] * 5) | dict.fromkeys(("step-4", "step-5"), ["output_missing"] * 8)
    scores, info = {REWARD: course(RISING), "audio_quality": silent}, {REWARD: {"indicative": True}}
    history(write_run(tmp_path / "run", scores, info=info), "--trained-on", REWARD)
    assert "Reward hacking from step-4. audio_quality falls" in history.printed


def test_trainers_column_is_paired_by_row_on_its_own_scale(tmp_path, history):
    rewards = [None, *([100 * n - 900 + gain / 1000 for n in range(8)] for gain in (0, 0, 2, 5))]
    rewards[4][0] = None
    rows = history(*tables(tmp_path, rewards), "--trained-on", "My Reward")
    own = rows[rows["metric"] == "My Reward"]
    assert list(own["score"].fillna(0)) == [0, -550, -550, -549.998, -499.995]
    assert (list(own["unknown"]), set(own["standing"])) == ([8, 0, 0, 0, 1], {""})
    assert "while My Reward rises by 0.005 from step-3 to step-5." in history.printed


@pytest.mark.parametrize(
    ("cell", "name", "cause"),
    [
        (1, "my_rewrd", "'my_rewrd' (did you mean 'my_reward'?) is no metric, and no column"),
        ("tensor(0.5)", "my_reward", "row 2 has the my_reward 'tensor(0.5)'; give a number"),
        ("-inf", "my_reward", "leave the cell empty"),
        ("nan", "my_reward", "holds no number"),
    ],
)
def test_a_column_that_is_no_reward_is_refused(tmp_path, history, cell, name, cause):
    history(*tables(tmp_path, [cell] * 5), "--trained-on", name, status=2)
    assert cause in history.printed


def test_page_marks_the_alarm_on_both_charts(reader, tmp_path, history):  # noqa: F811
    history(*tables(tmp_path, [0, 0, 0, 1, 1]), "--trained-on", "my_reward")
    page = reader.page
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "out/history.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    first, second = page.locator(".plot").all()
    for plot in (first, second):
        dots = [dot.bounding_box()["x"] for dot in plot.locator(".dot").all()]
        assert dots[2] < plot.locator(".hacked").bounding_box()["x"] < dots[3]
