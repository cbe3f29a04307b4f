import json

import pytest

from multiref_compass.errors import InputError
from multiref_compass.protocols.vgif.entries import read_entries
from multiref_compass.protocols.vgif.evaluation import Videos
from tests.runner.protocols.vgif.entries import entry, write_lines

ENTRIES = [
    entry("sample_0003", prompt="A cat."),
    entry("sample_0004", prompt="A dog."),
    entry("twin_a", prompt="Twins."),
    entry("twin_b", prompt="Twins."),
]


@pytest.fixture
def pair(tmp_path):
    """Makes the files, each with its text, and returns (sample_id, model, video's name)."""

    def pair(files, **videos):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        pairs = Videos(**videos).paired_with(read_entries(write_lines(tmp_path / "e", *ENTRIES)))
        return [(p.entry.sample_id, p.model, p.video.rpartition("/")[2]) for p in pairs]

    return pair


def note(prompt):
    return json.dumps({"prompt": prompt, "sample_index": 0})


@pytest.mark.parametrize(
    "noted",
    [
        {"task": {"prompt": "A cat."}},
        {"submission_payload": {"prompt": "A cat."}},
        {"retry_prompt": "A cat.", "prompt": "", "task": "t2v"},
        {"prompt": "A dog.", "task": {"prompt": "A cat."}},
        {"retry_prompt": "A dog.", "submission_payload": {"prompt": "A cat."}},
        {"prompt": "A cat.", "task": {"prompt": "A cat, as the generator rewrote it."}},
    ],
)
def test_the_prompt_is_found_wherever_the_original_looks(pair, tmp_path, noted):
    files = {"m/job_a.mp4": "", "m/job_a.json": json.dumps(noted)}
    assert pair(files, video=tmp_path / "m/job_a.mp4") == [("sample_0003", "m", "job_a.mp4")]


def test_a_folder_s_videos_meet_entries_by_id_or_exact_prompt(pair, tmp_path, capsys):
    files = {"m/sample_0004.mp4": "", "m/x/out.webm": "", "m/x/out_config.json": note("A cat.")}
    strays = {"m/0003.mp4": "", "m/near.mp4": "", "m/near.json": note("a cat")}
    assert pair(files | strays, folders=[str(tmp_path / "m")]) == [
        ("sample_0003", "m", "out.webm"),
        ("sample_0004", "m", "sample_0004.mp4"),
        ("twin_a", "m", ""),
        ("twin_b", "m", ""),
    ]
    assert "2 videos match no entry" in capsys.readouterr().err


def test_one_video_takes_its_prompt_from_the_metadata_root_or_a_given_id(pair, tmp_path):
    files, video = {"m/7.mp4": "", "meta/run/7.json": note("A dog.")}, tmp_path / "m/7.mp4"
    assert pair(files, video=video, metadata_root=tmp_path / "meta") == [
        ("sample_0004", "m", "7.mp4")
    ]
    assert pair({}, video=video, sample_id="twin_b") == [("twin_b", "m", "7.mp4")]
    with pytest.raises(InputError, match="no entry has the id '7'; give its entry's --sample-id"):
        pair({}, video=video)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"m/video_0004.mp4": ""}, "no video matches an entry"),
        ({"m/sample_0004.mp4": "", "m/sample_0004.json": note("A cat.")}, "not that entry's"),
        ({"m/sample_0004.mp4": "", "m/sample_0004.mov": ""}, "is for sample_0004 too"),
        ({"m/a.mp4": "", "m/a.json": note("Twins.")}, "twin_a and twin_b share its prompt"),
        ({"m/a.mp4": "", "m/a.json": note("A cat."), "m/a_config.json": note("A dog.")}, "several"),
    ],
)
def test_a_doubtful_match_is_refused(pair, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        pair(files, folders=[str(tmp_path / "m")])


def test_a_manifest_s_rows_name_an_id_or_a_prompt(pair, tmp_path):
    text = "Sample ID;Model name;Prompt;Video path\ntwin_a;x;;a.mp4\n;y;A dog.;b.mp4\n"
    found = pair({"m.csv": text}, manifest=tmp_path / "m.csv")
    assert found == [("twin_a", "x", "a.mp4"), ("sample_0004", "y", "b.mp4")]
    with pytest.raises(InputError) as refusal:
        pair({"m.csv": text + "sample_0004;y;;c.mp4\n4;y;;d.mp4\n"}, manifest=tmp_path / "m.csv")
    assert "row 4: sample_0004, y is already in row 3" in str(refusal.value)
    assert "row 5: no entry has the id '4'" in str(refusal.value)


def test_exactly_one_source_of_videos_is_needed(pair):
    with pytest.raises(InputError, match="give one of"):
        pair({})


def test_seeds_come_from_names_or_from_a_column(pair, tmp_path):
    names = ["twin_a-0.mp4", "twin_a-1.mp4", "twin_b-1.mp4"]
    found = pair({f"m/{name}": "" for name in names}, folders=[str(tmp_path / "m")])
    assert [video for _, _, video in found] == [""] * 4 + [*names[:2], "", names[2]]
    text = "sample_id,model_name,seed,video_path\ntwin_a,x,0,a.mp4\ntwin_a,x,1,b.mp4\n"
    assert len(pair({"m.csv": text}, manifest=tmp_path / "m.csv")) == 2
    with pytest.raises(InputError, match="twin_a, x, seed 1 is already in row 3"):
        pair({"m.csv": text + "twin_a,x,1,c.mp4\n"}, manifest=tmp_path / "m.csv")
