import pytest

from metric_tools.protocols.vgif.entry import DIMENSIONS
from multiref_compass.protocols.vgif.metric import METRIC, judged
from tests.clips import numbered, write_clip
from tests.commands import config, per_sample, records, run
from tests.runner.protocols.vgif.entries import entry, write_lines
from tests.workers import ROOT

KEY = "the-gateway's-own-key"
ROUNDS = ("--question-mode", "dependency-rounds")
RATINGS = dict(zip(DIMENSIONS, "5432", strict=True))


@pytest.fixture
def evaluate(tmp_path, server):
    (tmp_path / "acme").mkdir()
    write_clip(tmp_path / "acme/s0.mp4", numbered(10))
    entries = write_lines(tmp_path / "entries.jsonl", entry("s0"), entry("s1"))
    server.answers = {"q2": "No"} | RATINGS

    def evaluate(*extra, status=0, key=KEY):
        return run(
            *("vgif", "evaluate", "--entries", entries, "--videos-dir", tmp_path / "acme"),
            *("--output", tmp_path / "run", "--result-cache", tmp_path / "cache"),
            *("--runtime", "venv", *extra),
            status=status,
            env={"VGIF_BASE_URL": server.url, "VGIF_API_KEY": key, "GEMINI_API_KEY": "google's"},
        ).output

    return evaluate


def test_a_folder_keeps_its_judge(evaluate, server):
    evaluate("--judge", "gemini:gemini-3.8-flash")
    assert "keeps its judge" in evaluate()
    assert [call.model for call in server.requests] == ["gemini-3.8-flash"] * 2


@pytest.mark.tools
def test_each_half_is_one_call_which_the_whole_reuses(evaluate, server, tmp_path):
    for calls, (half, metric, raw) in enumerate(
        [("rubric", "vgif_subjective", 0.7), ("questions", "vgif_objective", 0.5)], 1
    ):
        evaluate("--only", half, "--overwrite")
        clip = records(tmp_path / "run")[0]
        assert (len(server.requests), clip["metric"], clip["raw_score"]) == (calls, metric, raw)
        assert [path.name for path in (tmp_path / "run/metrics").iterdir()] == [metric]
    evaluate("--overwrite")
    assert (len(server.requests), records(tmp_path / "run")[0]["raw_score"]) == (2, 0.6)


@pytest.mark.parametrize(
    ("lacking", "metric"),
    [("autorubric", "vgif_objective"), ("original_qa_pairs", "vgif_subjective")],
)
def test_entries_with_one_half_get_that_half(evaluate, server, tmp_path, lacking, metric):
    write_lines(tmp_path / "entries.jsonl", entry("s0", **{lacking: None}), entry("s1"))
    assert f"s0 has no {lacking}; add it, or score the other half" in evaluate(status=2)
    write_lines(tmp_path / "entries.jsonl", entry("s0", **{lacking: None}))
    assert "no combined score" in evaluate(*ROUNDS)
    assert per_sample(tmp_path / "run", metric)["s0", "acme"]["status"] == "scored"
    assert len(server.requests) == (3 if lacking == "autorubric" else 1)


def test_all_at_once_is_two_calls_through_the_gateway(evaluate, server, tmp_path):
    assert "about 2 calls" in evaluate("--dry-run")
    evaluate()
    asking, rating = server.requests
    assert (asking.asked, rating.asked) == (["q1", "q2", "q3", "q4"], list(DIMENSIONS))
    assert asking.path == "/v1beta/models/gemini-3.1-pro-preview:generateContent"
    assert asking.headers["authorization"] == f"Bearer {KEY}"
    assert "google's" not in str(asking.headers)
    assert "secret wish" not in asking.text
    assert "q3: entity, builds on q2" in asking.text
    for text in ("secret wish", "thing 4", "goal of purity", "rate purity", "criterion of purity"):
        assert text in rating.text
    assert "A focus of purity" in rating.text and "2 = Anchor 2 of purity" in rating.text

    clip, absent = records(tmp_path / "run")
    assert (clip["raw_score"], clip["score"], clip["backend"]) == (0.6, 3.4, "all-at-once")
    assert clip["details"]["items"][2] == {
        "id": "q3",
        "question": "Is there thing 3?",
        "type": "entity",
        "depth": 2,
        "parents": ["q2"],
        "dependency": "q2",
        "answer": "Yes",
        "status": "blocked",
        "reason": "Test reply q3 reason.",
    }
    assert [r["score"] for r in clip["details"]["ratings"]] == [5, 4, 3, 2]
    assert absent["code"] == "output_missing"
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in written)

    evaluate()
    assert (len(server.requests), config(tmp_path / "run")["work"]["tasks_cached"]) == (2, 1)


@pytest.mark.tools
def test_a_failed_round_is_an_error_and_earlier_rounds_are_not_paid_again(
    evaluate, server, tmp_path
):
    assert "about 4 calls" in evaluate(*ROUNDS, "--dry-run")
    server.faults = [None, None, "missing_item", "out_of_range", "cut_off"]
    evaluate(*ROUNDS, status=1)
    assert records(tmp_path / "run")[0]["code"] == "judge_failed"
    assert [call.asked for call in server.requests] == [["q1", "q4"], ["q2"], *[["q3"]] * 3]

    server.requests.clear()
    evaluate(*ROUNDS)
    last_round, _ratings = server.requests
    assert "round 3 of 3" in last_round.text
    assert "q2: Is there thing 2? No. Test reply q2 reason." in last_round.text
    assert "secret wish" not in last_round.text
    assert records(tmp_path / "run")[0]["raw_score"] == 0.6


def test_without_its_own_key_or_a_budget_the_gateway_is_not_called(evaluate, server, tmp_path):
    assert "set VGIF_API_KEY" in evaluate(key="", status=1)
    evaluate("--max-cost", 0, status=1)
    assert records(tmp_path / "run")[0]["code"] == "cost_limit"
    assert not server.requests


@pytest.mark.parametrize(
    ("address", "flags", "secrets"),
    [
        ("", {}, {"api_key": "GEMINI"}),
        ("", {"judge_base_url": "http://localhost:1"}, {"bearer": "VGIF"}),
        ("http://localhost:1", {"judge_base_url": "http://localhost:2"}, {"api_key": "GEMINI"}),
        ("http://localhost:1", {"judge": "openai:m"}, {"api_key": "OPENAI"}),
        ("http://localhost:1", {"judge": "local"}, {}),
    ],
)
def test_the_gateway_s_key_goes_to_no_other_server(monkeypatch, address, flags, secrets):
    monkeypatch.setenv("VGIF_BASE_URL", address)
    for name in ("VGIF", "GEMINI", "OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", name)
    settings, backends = judged("vgif", METRIC, "", {"input": ".", "output": ".", **flags})
    assert backends["vgif"].secrets == secrets
    assert settings.judge_base_url == flags.get("judge_base_url", "")


@pytest.mark.sweep
def test_the_example_runs_with_the_local_judge(tmp_path):
    run(
        *("vgif", "evaluate", "--entries", ROOT / "examples/vgif/entries.json"),
        *("--video", ROOT / "examples/media/wrong_subject/demo_board1_001.mp4"),
        *("--judge", "local", "--runtime", "venv"),
        *("--output", tmp_path / "run", "--result-cache", tmp_path / "cache"),
    )
    (cat,) = records(tmp_path / "run")
    rocket, _, orange_suit, *_ = (item["answer"] for item in cat["details"]["items"])
    assert (rocket, orange_suit) == ("Yes", "No")
    (row,) = per_sample(tmp_path / "run", "vgif").values()
    assert "Indicative only" in row["caveat"]


def test_the_example_s_manifest_finds_its_clips(tmp_path):
    example = ROOT / "examples/vgif"
    files = ("--entries", example / "entries.json", "--input", example / "videos.csv")
    folders = ("--output", tmp_path / "run", "--result-cache", tmp_path / "cache")
    said = run("vgif", "evaluate", *files, *folders, *ROUNDS, "--runtime", "venv", "--dry-run")
    assert "about 6 calls" in said.output
