"""JSON, Parquet and DataFrames as manifests, and the cells that name files."""

import json
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest

from multiref_compass import InputError, evaluate
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.reader import read_frame, read_manifest, write_manifest
from tests import commands

PROMPT = 'Ana says, "Olá, 世界."\nShe waves. 🙂'
RECORDS = [
    {"sample_id": 7, "model_name": "NA", "prompt": PROMPT, "has_speech": True, "board": 2}
    | {"video_path": "frames", "fps": 12.5, "reference_image_paths": ["a,1.png", "b's.png"]}
    | {"reference_audio_path": ["a.wav", "b.wav"], "spoken_lines": [{"text": "Olá."}]},
    {"sample_id": 2**60 + 1, "model_name": "m", "prompt": "A cat.", "has_speech": None}
    | {"reference_image_paths": [], "reference_audio_path": ["a.wav"], "unused": {"a": 1}},
]
AS_CSV = """sample_id,model_name,prompt,has_speech,board,video_path,fps,reference_image_paths,\
reference_audio_path,spoken_lines
7,NA,"Ana says, ""Olá, 世界.""\nShe waves. 🙂",true,2,frames,12.5,"a,1.png;b's.png",a.wav;b.wav,\
"[""Olá.""]"
1152921504606846977,m,A cat.,,,,,,a.wav,
"""
WRITERS = {
    "json lines": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    "json array": lambda path: path.write_text(json.dumps(RECORDS, indent=2)),
    "utf-16": lambda path: path.write_text(json.dumps(RECORDS, ensure_ascii=False), "utf-16"),
    "nan": lambda path: path.write_text(json.dumps(pd.DataFrame(RECORDS).to_dict("records"))),
    "pandas json": lambda path: pd.DataFrame(RECORDS).to_json(path, orient="records", lines=True),
    "keys in two cases": lambda path: path.write_text(
        json.dumps([RECORDS[0], {k.title().replace("_", " "): v for k, v in RECORDS[1].items()}])
    ),
    "parquet": lambda path: pd.DataFrame(RECORDS).to_parquet(path),
    "parquet with an index": lambda p: pd.DataFrame(RECORDS).set_index("sample_id").to_parquet(p),
}


def unnumbered(samples):
    return [sample.model_copy(update={"row": 0}) for sample in samples]


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "m.csv").write_text(AS_CSV)
    first, second = samples = unnumbered(read_manifest(tmp_path / "m.csv"))
    assert (first.fps, first.board, first.prompt) == (12.5, "2", PROMPT)
    assert first.reference_audio_path == (f"{tmp_path}/a.wav", f"{tmp_path}/b.wav")
    assert second.reference_audio_path == f"{tmp_path}/a.wav"
    return samples


@pytest.fixture
def row(tmp_path):
    def row(**cells):
        commands.write_manifest(tmp_path / "m.csv", [{"sample_id": "s", "model_name": "m"} | cells])
        return read_manifest(tmp_path / "m.csv")[0]

    return row


@pytest.mark.parametrize("name", WRITERS)
def test_typed_formats_read_as_the_csv_does(tmp_path, expected, name):
    WRITERS[name](tmp_path / "manifest")
    assert unnumbered(read_manifest(tmp_path / "manifest")) == expected


def test_new_columns_and_several_voices_are_written_back(tmp_path, expected):
    write_manifest(tmp_path / "again.csv", expected)
    assert unnumbered(read_manifest(tmp_path / "again.csv")) == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.set_index(["sample_id", "model_name"]),
        lambda frame: frame.astype({"model_name": "category"}).set_axis([5, 5]),
        lambda frame: frame.assign(reference_audio_path=frame.reference_audio_path.map(np.array)),
        lambda frame: frame.assign(has_speech=[np.True_, pd.NA], unused=[b"\xff", pd.NaT]),
    ],
)
def test_data_frame_reads_as_the_csv_does(tmp_path, expected, change):
    assert unnumbered(read_frame(change(pd.DataFrame(RECORDS)), tmp_path / "frame")) == expected


def test_evaluate_takes_a_data_frame_whose_paths_start_at_the_working_folder(toy, monkeypatch):
    toy.clips(a=["score 2", "score 4"])
    monkeypatch.chdir(toy.folder)
    paths = ["clips/a/p0.mp4", toy.clip("p1", "a")]
    frame = pd.DataFrame(
        {"sample_id": [1, 2], "model_name": "a", "prompt": "Hi", "video_path": paths}
    )
    options = {"profile": "toy.yaml", "metrics": "toy", "result_cache": toy.cache}
    assert evaluate(frame, "run", **options).per_sample.score.tolist() == [2, 4]
    assert evaluate(output="again", repeat="run", result_cache=toy.cache).exit_status == 0
    with pytest.raises(InputError, match="<DataFrame>: row 2: 1, a is already in row 1"):
        evaluate(frame.assign(sample_id=1), "run", **options)


GOOD = '{"sample_id": "s", "model_name": "m", "prompt": "Hi"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "}\n" + GOOD, "line 2, column 53: this is not JSON"),
        (GOOD + "}\n7", "line 2 is not an object"),
        (GOOD + ', "Prompt": "Ho"}', "the column 'prompt' appears twice"),
        (GOOD + ', "has_speech": 2}', "row 1: has_speech is '2'"),
        (GOOD + ', "video_path": ["a.mp4", "b.mp4"]}', "video_path lists 2 files"),
        (GOOD + ', "video_path": [1, null]}', "video_path is not a list"),
        (GOOD + ', "video_path": {"path": "a.mp4", "bytes": null}}', "holds an object"),
        (GOOD + ', "reference_image_paths": [null, "b.png"]}', "is not a list"),
        (GOOD + ', "chinese_prompt": "\\ud83d"}', "half of a character"),
        (GOOD.replace('"s"', "null") + "}", "sample_id is empty"),
        (GOOD.replace("model_name", "model") + "}", "did you mean 'model'"),
        (pd.DataFrame(RECORDS).to_json(), "orient='records'"),
        ("```json\n" + GOOD + "}\n```", "line 1, column 1: this is not JSON"),
        ("[]", "it has no rows"),
        ("PAR1\x15 and no more", "damaged Parquet"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=range(16),
)
def test_faulty_records_are_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "m").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "m")


def test_parquet_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    WRITERS["parquet"](tmp_path / "m")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"is Parquet.*multiref-compass\[parquet\]"):
        read_manifest(tmp_path / "m")


@pytest.mark.parametrize("write", [list, tuple, np.array, json.dumps, lambda n: list(np.array(n))])
@pytest.mark.parametrize(
    "names", [["a.jpg"], ["a.jpg", "b.jpg"], ["it's, a.jpg", '"b";.jpg', "é\u3000😀.jpg", "c" * 90]]
)
def test_list_as_python_prints_it_is_a_list(row, tmp_path, write, names):
    paths = row(reference_image_paths=str(write(names))).reference_image_paths
    assert paths == tuple(f"{tmp_path}/{name}" for name in names)


def test_names_with_brackets_are_paths(row, tmp_path):
    assert row(video_path="[v2] a.mp4").video_path == f"{tmp_path}/[v2] a.mp4"
    assert row(reference_audio_path="[v2] a.wav").reference_audio_path == f"{tmp_path}/[v2] a.wav"
    assert row(reference_image_paths="(1).png").reference_image_paths == (f"{tmp_path}/(1).png",)


def test_each_voice_can_be_named_in_the_prompt(row):
    cells = {"prompt": "@Audio1, @Audio2, @Audio3", "video_path": "m.csv"}
    warnings = check_samples([row(reference_audio_path="m.csv;m.csv", **cells)], "m.csv")
    assert warnings == ["m.csv: the prompt names a reference that the row lacks: row 2 (@Audio3)"]


@pytest.mark.parametrize(
    "column",
    ["video_path", "audio_path", "reference_json_path"]
    + [f"reference_{kind}" for kind in ("image_paths", "video_path", "audio_path")],
)
@pytest.mark.parametrize(
    "url",
    [
        "HTTPS://me:secret@example.invalid/a.mp4?token=secret",
        "file:///a.mp4",
        "file:/a.mp4",
        '["s3://bucket/a.mp4"]',
        "simplecache::gs://bucket/a.mp4",
        "https:\\\\example.invalid\\a.mp4",
        "data:video/mp4;base64,secret",
    ],
)
def test_url_is_refused_by_name(row, column, url):
    with pytest.raises(InputError, match=f"row 2: {column} '.*' is a URL, and URLs are not") as no:
        row(**{column: url})
    assert "secret" not in str(no.value).partition("row 2")[2]


def test_url_among_files_stops_the_run_before_it_can_count(toy):
    toy.clips(a=["score 2", "score 4"])
    text = toy.manifest.read_text()
    toy.manifest.write_text(text.replace(str(toy.clip("p1", "a")), "hf://datasets/a/p1.mp4"))
    assert "URLs are not fetched" in toy.run(status=2).output
    commands.run("validate", "--input", toy.manifest, status=2)


@pytest.mark.parametrize(("typed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_stored(row, tmp_path, typed, stored):
    path = tmp_path / "été" / unicodedata.normalize(stored, "한글/café.mp4")
    path.parent.mkdir(parents=True)
    path.touch()
    assert row(video_path=unicodedata.normalize(typed, "été/한글/café.mp4")).video_path == str(path)


@pytest.mark.parametrize(
    ("cell", "fps"), [("29,97", 29.97), ("25/2", 12.5), ("16 FPS", 16), ("1.60E+01", 16)]
)
def test_frame_rate_as_people_write_it(row, cell, fps):
    assert row(fps=cell).fps == fps


@pytest.mark.parametrize("cell", ["0", "-8", "1/0", "nan", "1e9", "29970", "fast"])
def test_impossible_frame_rate_is_refused(row, cell):
    with pytest.raises(InputError, match=f"fps is '{cell}'"):
        row(fps=cell)
    assert row(fps=cell, video_path="states its own rate.mp4").fps is None


def test_board_cannot_take_the_name_of_all_boards(row):
    with pytest.raises(InputError, match=r"board is '\(all\)'"):
        row(board=" (all)")
