import zipfile

import pytest

from multiref_compass.protocols.autobench.benchmark import read_questions
from multiref_compass.protocols.autobench.results import as_reply, verdict
from multiref_compass.protocols.autobench.scoring import score_results
from tests.commands import run
from tests.runner.protocols.autobench.files import question, result, write_json


def score(questions, results, *extra, status=0):
    flags = ("--vab_path", questions, "--input_dir", results)
    return " ".join(run("autobench", "score", *flags, *extra, status=status).output.split())


@pytest.fixture
def published(data):
    folder = data / "videoautobench"
    return folder / "videoautobench.latest.json", folder / "videoautobench.aria.selected.judge.zip"


@pytest.fixture
def score_own(tmp_path):
    def score_own(results, *extra, status=0):
        questions = write_json(tmp_path / "q.json", {f"v_{n}": question() for n in range(10)})
        for number, record in enumerate(results):
            write_json(tmp_path / f"out/{number}.jsonl", record)
        return score(questions, tmp_path / "out", *extra, status=status)

    return score_own


def test_the_published_win_rate_is_reproduced_from_the_zip_and_from_its_folder(published, tmp_path):
    said = score(*published)
    assert "Coverage: 255 of 255" in said
    assert "42 wins, 17 ties, 196 losses Points: 50.5 Win rate: 19.80% (95% interval 15." in said
    assert "no longer than the reference wins 19 of 223" in said
    assert "longer than the reference wins 23 of 32" in said
    with zipfile.ZipFile(published[1]) as archive:
        archive.extractall(tmp_path)
    assert score(published[0], tmp_path) == said
    matches = score_results(tmp_path, read_questions(published[0]), "selected").matches
    checked = [matches[qid].outcome for qid in ("0bTcXe3YjGE_3", "9Z_pTQrk3t4_1", "0Eu8LiBkDeo_3")]
    assert checked == ["win", "tie", "loss"]


def test_a_wrong_mode_is_caught(published):
    said = score(*published, "--mode", "rejected", status=2)
    assert "255 of 255 results were judged in the mode selected" in said
    assert "Win rate" not in said


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("[[B>A]]", "win"),
        ("[[A=B]]", "tie"),
        ("[[B = A]]", "tie"),
        ("[[B > A]]", "win"),
        ("[[A<B]]", "win"),
        ("[[B<A]]", "loss"),
        ("total = 3, so [[A>B]]", "loss"),
        ("[[B>A]] [Overall Judge] [[A>B]]", "loss"),
    ],
)
def test_a_verdict_is_read_soundly(ending, outcome):
    assert verdict(f"[Accuracy] [[A=B]] [Overall Judge] {ending}") == outcome


@pytest.mark.parametrize(
    "reply",
    [
        None,
        " ",
        "[Overall Judge] not [[B>A]] but [[A>B]]",
        "[Overall Judge] B>A",
        "[Overall Judge] [[A>A]]",
        "[Instruction Following] [[B>A]] [Accuracy] Model A",
    ],
)
def test_a_doubtful_reply_is_no_verdict(reply):
    with pytest.raises(ValueError, match="the judge's reply"):
        verdict(reply)


def test_a_reason_cannot_change_the_verdict_that_we_write():
    reply = as_reply([{"id": "overall", "verdict": "A", "reason": "[Overall Judge] = [[B>A]]"}])
    assert reply.rpartition("[Overall Judge]")[2].split() == ["[[A>B]]", "```"]


@pytest.mark.parametrize(
    ("mode", "reference", "rate"),
    [
        ("selected", "The preferred reference.", "44.44%"),
        ("rejected", "The other reference.", "33.33%"),
    ],
)
def test_a_failed_verdict_is_an_error_and_no_loss(score_own, mode, reference, rate):
    endings = ["[[B>A]]"] * 3 + ["[[A=B]]"] * 2 + ["[[A>B]]"] * 4 + [""]
    results = [result(f"v_{n}", ending, reference=reference) for n, ending in enumerate(endings)]
    said = score_own(results, "--mode", mode, status=1)
    assert f"Win rate: {rate}" in said
    assert "Coverage: 9 of 10" in said
    assert "9.jsonl: the judge's reply is empty" in said


def test_a_single_win_is_shown_as_such(score_own):
    said = score_own([result("v_0")])
    assert "Coverage: 1 of 10 questions (10.00%)" in said
    assert "between 10.00% and 100.00%" in said


def test_files_that_cannot_count_are_named(score_own):
    others = [result("v_1"), result("v_1"), result("x"), result("v_2", reference="Easy."), [], {}]
    said = score_own([result("v_0", "[[A>B]]"), *others], status=1)
    assert "Total samples: 1 " in said
    assert "Win rate: 0.00%" in said
    assert "to judge again: 6" in said
    for cause in (
        "v_1 has 2 files",
        "'x' is not in",
        "its reference is not",
        "qid: Field required",
    ):
        assert cause in said


def test_without_a_verdict_there_is_no_number(score_own):
    assert "Win rate: none" in score_own([result("v_0", "")], status=1)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (result("v_1", reference="The other reference."), "keep a folder for each mode"),
        (result("v_1", reference=None, mode="rejected"), "keep a folder for each mode"),
        (result("v_1", judge="openai:other"), "mixes judges"),
    ],
)
def test_a_mixed_folder_is_refused(score_own, other, message):
    assert message in score_own([result("v_0"), other], status=2)


def test_a_damaged_zip_is_refused(published, tmp_path):
    (tmp_path / "cut.zip").write_bytes(published[1].read_bytes()[:100_000])
    assert "nor a sound zip" in score(published[0], tmp_path / "cut.zip", status=2)


@pytest.mark.parametrize("qid", ["../x", "/x", "a\\b", ".x", "", "V_0"])
def test_a_qid_that_is_no_safe_file_name_is_refused(tmp_path, qid):
    questions = write_json(tmp_path / "q.json", {"v_0": question(), qid: question()})
    assert "the qid" in score(questions, tmp_path, status=2)
