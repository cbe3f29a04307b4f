"""The client against a service, and `Scorer` on the same arrays."""

import csv
import json
import os
import pickle
import shutil
import sys
import threading
import wave
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml
from PIL import Image

import multiref_compass
from multiref_compass import InputError, Scorer
from multiref_compass.manifest.sample import COLUMNS
from multiref_compass_client import Client, ScoringError, save_table, trainers
from tests import commands
from tests.runner.service.services import TOKEN, serving
from tests.runner.toys import Toy

RANDOM = np.random.default_rng(0)
FRAMES = RANDOM.integers(0, 256, (8, 18, 32, 3), np.uint8)
PICTURE = RANDOM.integers(0, 256, (9, 11, 3), np.uint8)
SOUND = RANDOM.integers(-9000, 9000, (24_000, 2), np.int16)
ROW = {
    "video": FRAMES,
    "fps": 8,
    "audio": (SOUND, 24_000),
    "reference_images": [PICTURE],
    "reference_videos": [FRAMES[:4]],
    "reference_audio": (SOUND[:, 0], 24_000),
}


@pytest.fixture(scope="module")
def seeing(tmp_path_factory):
    """`toy` looks at the clip and the references, and `toy_two` listens."""
    folder = tmp_path_factory.mktemp("seeing")
    tool = {"command": [sys.executable, str(Path(__file__).with_name("seeing_tool.py"))]}
    references = ["reference_image_paths", "reference_video_path", "reference_audio_path"]
    metrics = {"toy": {"fields": ["video_path", *references], "owes_length": True}, "toy_two": {}}
    profile = {"metrics": metrics, "backends": dict.fromkeys(metrics, tool | {"label": "Toy"})}
    (folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    with serving(Toy(folder), "--metrics", "toy,toy_two") as served:
        yield served


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    toy = Toy(tmp_path_factory.mktemp("scripted"))
    profile = yaml.safe_load((toy.folder / "toy.yaml").read_text())
    profile["metrics"]["toy_two"] = {"skip_when": ["no_visual_reference"]}
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    with serving(toy, "--metrics", "toy,toy_two", "--max-queue", 2, "--max-body", "9KB") as served:
        yield served


def as_files(folder):
    """ROW, as a generator would leave it for `evaluate`."""
    for name, frames in (("clip", FRAMES), ("reference", FRAMES[:4])):
        first, *rest = map(Image.fromarray, frames)
        first.save(folder / f"{name}.png", save_all=True, append_images=rest, duration=125)
    Image.fromarray(PICTURE).save(folder / "picture.png")
    for name, samples in (("sound", SOUND), ("voice", SOUND[:, :1])):
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((samples.shape[1], 2, 24_000, 0, "NONE", ""))
            file.writeframes(samples.tobytes())
    names = {"video_path": "clip.png", "audio_path": "sound.wav"}
    names |= {"reference_image_paths": "picture.png", "reference_audio_path": "voice.wav"}
    return {column: str(folder / name) for column, name in names.items()}


def test_arrays_arrive_without_loss_and_score_as_their_files_do(seeing, tmp_path):
    options = {"profile": str(seeing.toy.folder / "toy.yaml"), "metrics": ["toy", "toy_two"]}
    files = as_files(tmp_path)
    arrays = {key: value for key, value in ROW.items() if key != "reference_videos"}
    manifest = pd.DataFrame([files | {"sample_id": "a", "model_name": "m", "prompt": "A cat."}])
    run = multiref_compass.evaluate(manifest, tmp_path / "run", result_cache=tmp_path, **options)
    expected = {r["metric"]: (r["score"], r["details"]) for r in commands.records(run.folder)}
    with Scorer(result_cache=tmp_path / "other", **options) as scorer:
        table = scorer.score([arrays, ROW, {"video": None}])
    sent = Client(seeing.url).score([arrays, ROW, files])
    for row in (table.iloc[0], sent[0]._row, sent[2]._row):
        assert {n: (row[n], json.loads(row[f"{n}.details"])) for n in expected} == expected
    for row in (table.iloc[1], sent[1]._row):
        assert json.loads(row["toy.details"])["videos"][0].endswith("(4, 18, 32, 3)")
    assert sent[0].raw_scores["toy"] == FRAMES.mean()
    assert list(table["video_path"]) == [""] * 3 and set(table["model_name"]) == {"model"}
    assert table["toy.code"][2] == "output_missing"
    assert all(path.parent.name == "references" for path in seeing.files_held())
    assert not list(seeing.root.glob("served/clips")) + list(tmp_path.glob("other/clips"))


def test_scorer_names_the_row_and_the_key_that_it_cannot_read(toy):
    with Scorer(profile=str(toy.folder / "toy.yaml"), metrics=["toy"], result_cache=toy.cache) as s:
        with pytest.raises(InputError, match=r"row 2: video: the shape .* may be TCHW or CTHW"):
            s.score([{"video": None}, {"video": np.zeros((3, 3, 8, 8), np.uint8), "fps": 8}])
        with pytest.raises(InputError, match="audio is read only in a row that gives its clip as"):
            s.score({"video_path": "a.mp4", "audio": (SOUND, 24_000)})


def test_silence_a_missing_clip_and_a_diverged_one_get_the_lowest_reward(seeing):
    client = Client(seeing.url, defaults={"fps": 8})
    silent = [{"video": FRAMES}, {"video": FRAMES, "audio": (0 * SOUND, 24_000)}]
    for result in client.score(silent):
        assert result.outcomes == {"toy": "scored", "toy_two": "withheld"}
        assert result.reward == (result.scores["toy"] + 1) / 2
    with pytest.warns(UserWarning, match="NaN"):
        lost = client.score([{"video": FRAMES * np.nan}, {"video": None}, ROW | {"video": b"junk"}])
    assert [result.reward for result in lost] == [1, 1, 1]
    assert "damaged" in lost[2].reasons["toy"]


def test_damaged_reference_is_a_failure(seeing):
    with pytest.raises(ScoringError, match="row 1: toy: bad_media: reference"):
        Client(seeing.url).score(ROW | {"reference_images": b"junk"})


def test_only_duration_makes_a_short_clip_owe_the_rest(seeing):
    rows = [{"video": FRAMES[:2], "model_name": "a"}, {"video": FRAMES, "model_name": "b"}]
    client = Client(seeing.url, ["toy"], defaults={"fps": 1, "sample_id": "one"})
    [alone], [together, _] = client.score(rows[0]), client.score(rows)
    [owing] = client.score(rows[0] | {"duration": 8})
    assert alone.reward == together.reward == pytest.approx(1 + 3 * (owing.reward - 1))


def test_each_trainers_callable_pickles_and_gives_the_same_reward(seeing):
    client = Client(seeing.url, defaults={"fps": 8, "audio_sample_rate": 24_000})
    row = {"prompt": "A cat.", "video": FRAMES, "audio": SOUND, "reference_images": [PICTURE]}
    [expected] = client.score(row)
    frames, sound = FRAMES.transpose(0, 3, 1, 2) / 255, SOUND.T / np.float32(32_768)
    verl, flow, trl = pickle.loads(
        pickle.dumps([client.verl_omni, client.flow_factory, client.trl])
    )
    extra = {"audio": sound, "reference_images": [PICTURE], "video_path": "real.mp4", "index": 3}
    pictures = [[Image.fromarray(PICTURE)]] * 2
    found = [
        verl("set", frames, "A cat.", extra, more=1)["score"],
        *flow(["A cat."] * 2, None, np.stack([frames] * 2), [sound] * 2, pictures, None),
        *trl(prompts=["A cat."], completions=[row], audio=[0 * sound], trainer_state=object()),
        *trl(prompts=["A cat."], completions=[row]),
    ]
    assert found == pytest.approx([expected.reward] * 5, abs=1e-4) and trl.__name__
    with pytest.raises(ValueError, match="audio has 1 entries, for 2 clips"):
        flow(["A cat."] * 2, None, [frames] * 2, [sound])
    with pytest.raises(ValueError, match="audio is the data set's sound"):
        trl(["A cat."], [frames], audio=[sound])


def test_a_row_that_never_arrives_is_of_the_same_prompt_as_one_that_does(seeing, monkeypatch):
    def outage(*_):
        raise ScoringError("the service is down")

    client, rows = Client(seeing.url, on_error="none"), [ROW | {"prompt": text} for text in "ab"]
    scored = client.score(rows)
    monkeypatch.setattr("multiref_compass_client.client._send", outage)
    with pytest.warns(UserWarning, match="is down"):
        lost = client.score(rows)
    names = [[(r._row["sample_id"], r._row["model_name"]) for r in part] for part in (scored, lost)]
    assert names[0] == names[1] and len(set(names[0])) == 2


def test_trainers_pass_on_each_column_that_a_metric_reads():
    unread = {"board", "rewritten_prompt", "not_entered", "video_path", "audio_path"}
    assert set(COLUMNS) - trainers.KEYS == unread


def test_paths_may_come_as_parquet_gives_a_list(seeing, tmp_path):
    files = as_files(tmp_path)
    listed = files | {"reference_image_paths": np.array([files["reference_image_paths"]], object)}
    plain, other = Client(seeing.url, ["toy"]).score([files, listed])
    assert plain._row == other._row


def test_reward_leaves_out_only_what_the_row_itself_rules_out(scripted):
    no_face = b'"status": "skipped", "code": "not_applicable"'
    plain, faceless = Client(scripted.url).score([{"video": b"score 4"}, {"video": no_face}])
    assert (plain.reward, plain.scores) == (4, {"toy": 4, "toy_two": None})
    assert (faceless.reward, faceless.scores["toy"]) == (1, None)
    with pytest.raises(ScoringError, match="no metric with a weight applies"):
        Client(scripted.url, {"toy": 0, "toy_two": 1}).score({"video": b"score 4"})


def test_weights_make_the_reward(seeing):
    [result] = Client(seeing.url, {"toy": 3, "toy_two": 1}).score(ROW)
    assert result.reward == (3 * result.scores["toy"] + result.scores["toy_two"]) / 4


def test_failure_raises_or_is_none_and_a_saved_table_keeps_it_unknown(scripted, tmp_path):
    clips = [b"score 4", b'"status": "error"', bytes(10**7), b"silent"]
    rows = [{"video": clip, "prompt": "A cat."} for clip in clips]
    with pytest.raises(ScoringError, match="row 2: toy: tool_failed"):
        Client(scripted.url, concurrency=2).score(rows[:2])
    with pytest.warns(UserWarning, match="no reward"):
        results = Client(scripted.url, on_error="none", concurrency=2).score(rows)
    assert [result.reward for result in results] == [4, None, None, 1]
    assert "413" in results[2].error
    save_table(results, tmp_path / "step-1.csv")
    with (tmp_path / "step-1.csv").open() as file:
        saved = [(row["toy"], row["toy.status"], row["reward"]) for row in csv.DictReader(file)]
    assert saved == [("4.0", "scored", "4.0"), *[("", "error", "")] * 2, ("", "skipped", "1.0")]
    assert multiref_compass.rank(tmp_path / "step-1.csv") is not None
    for row, cause in (({"video": tmp_path / "no.mp4"}, "cannot be read"), ({}, "no video")):
        with pytest.raises(ValueError, match=cause):
            Client(scripted.url, on_error="none").score(row)


@pytest.mark.sweep
def test_full_queue_is_waited_out(scripted):
    rows = [{"video": f"slow 1.{number}".encode()} for number in range(6)]
    results = Client(scripted.url, patience=0).score(rows)
    assert [result.reward for result in results] == [1, 1.1, 1.2, 1.3, 1.4, 1.5]


def test_workers_start_anew_once_the_cache_was_emptied_since_a_mount_would_be_stale(toy):
    def workers(score):
        assert Client(served.url).score({"video": b"score %d" % score})[0].reward == score
        return set(psutil.Process().children()) - others

    others = set(psutil.Process().children())
    with serving(toy, "--workers", 1) as served:
        first = workers(1)
        assert workers(2) == first
        shutil.rmtree(served.root)
        assert workers(3) - first


def test_restart_is_waited_out_and_the_references_are_sent_again(toy, monkeypatch):
    row = {"video": b"score 4", "reference_images": b"a picture"}
    with serving(toy, token=TOKEN) as served:
        with pytest.raises(ScoringError, match="401: the token is missing or wrong; set "):
            Client(served.url).score(row)
        os.environ["MULTIREF_COMPASS_TOKEN"] = TOKEN  # `serving` puts back what was there
        client = Client(served.url)
        assert client.score(row)[0].reward == 4 and TOKEN.encode() not in pickle.dumps(client)
        [kept] = served.files_held()
        sent = kept.stat().st_ino
        assert client.score(row)[0].reward == 4 and kept.stat().st_ino == sent
    with pytest.raises(ScoringError, match="was down"):
        Client(served.url, patience=0).score(row)
    with ExitStack() as stack:
        again = serving(toy, "--port", served.url.rpartition(":")[2])
        restart = threading.Timer(0.05, stack.enter_context, [again])
        restart.start()
        assert client.score(row)[0].reward == 4
        restart.join()
