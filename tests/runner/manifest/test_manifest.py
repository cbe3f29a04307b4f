import csv
import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multiref_compass import InputError
from multiref_compass.files.sheets import reading, text
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.reader import infer_board, read_manifest, write_manifest
from multiref_compass.manifest.sample import Sample
from tests.commands import run, table

HEADER = ["sample_id", "model_name", "prompt", "has_speech", "video_path", "reference_image_paths"]
PROMPT = '@Image1 says, "Well; hello, café."\nThen she leaves.'
ROWS = [
    ["007", "NA", PROMPT, "true", "clips/a.mp4", "refs/new.png;refs/b.png"],
    ["1e3", "null", "A cat.", "false", "clips/b.mp4", ""],
]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def as_xlsx(rows):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes come first"])
    sheet = workbook.create_sheet()
    for row in rows:
        sheet.append(row)
    sheet["A2"].number_format = "000"
    workbook.save(buffer)
    return buffer.getvalue()


def changed(column, value):
    return as_csv([HEADER, [*ROWS[0][:column], value, *ROWS[0][column + 1 :]], ROWS[1]])


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "m.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_manifest(path)

    return read


VARIANTS = {
    "clean": as_csv(),
    "bom": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": as_csv().encode("utf-16-be"),
    "utf-32": as_csv().encode("utf-32"),
    "semicolons": as_csv(delimiter=";"),
    "sep line": "sep=;\n" + as_csv(delimiter=";"),
    "old mac": as_csv().replace("\r\n", "\r").replace("\n", "\r"),
    "title": 'Run 12, "final"\n\n' + as_csv(),
    "blank rows": as_csv([HEADER, [], ROWS[0], ["", " ", ""], ROWS[1], []]),
    "header case": as_csv([[f" {name.title().replace('_', ' ')} " for name in HEADER], *ROWS]),
    "joined files": as_csv([HEADER, ROWS[0]]) + "\ufeff" + as_csv([HEADER, ROWS[1]]),
    "empty first column": as_csv([["", *row] for row in (HEADER, *ROWS)]),
    "short row": as_csv([HEADER, ROWS[0], ROWS[1][:-1]]),
    "xlsx": as_xlsx([HEADER, [7, *ROWS[0][1:3], True, *ROWS[0][4:]], ROWS[1]]),
    **{f"true as {word}": changed(3, word) for word in ("TRUE", " Yes", "y", "1", "是")},
    "windows path": changed(4, ".\\clips\\a.mp4"),
    "json list": changed(5, '["refs/new.png", "", "refs/b.png"]'),
    "json list of windows paths": changed(5, '["refs\\new.png", "refs\\\\b.png"]'),
    "comma list": changed(5, "refs/new.png, refs/b.png,"),
    "neutralised": changed(2, f"'{PROMPT}"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_manifest_as_people_save_it_reads_as_the_clean_one(read, tmp_path, name):
    first, second = read(VARIANTS[name])
    assert first == Sample(
        sample_id="007",
        model_name="NA",
        prompt=PROMPT,
        has_speech=True,
        video_path=str(tmp_path / "clips/a.mp4"),
        reference_image_paths=(str(tmp_path / "refs/new.png"), str(tmp_path / "refs/b.png")),
        row=first.row,
    )
    assert (second.sample_id, second.model_name, second.has_speech) == ("1e3", "null", False)


@pytest.mark.parametrize(
    ("prompt", "encoding"),
    [
        ("@Image1 说：“今天天气很好。”", "gbk"),
        ("고양이가 집으로 걸어갑니다.", "cp949"),
        ("고양이가 창가에 앉아 있다", "cp949"),
        ("猫が家に帰ります。", "cp932"),
        ("貓走回家了。", "big5"),
        ("Кошка идёт домой", "cp1251"),
        ("你好", "gbk"),
        ("A café.", "cp1252"),
    ],
)
def test_code_page_is_refused_until_it_is_named(read, tmp_path, prompt, encoding):
    with pytest.raises(InputError, match=r"m\.csv, line 2: the text is not UTF-8; .* --encoding"):
        read(changed(2, prompt).encode(encoding))
    assert read_manifest(tmp_path / "m.csv", encoding)[0].prompt == prompt


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_stray_byte_is_refused_on_its_line(read, ending, encoding):
    text = ending.join(["sample_id,model_name,prompt", "a,m,café", ""])
    with pytest.raises(InputError, match="line 3: the text is not UTF-8"):
        read(text.encode(encoding) + b"\x92,m,x")


@pytest.mark.parametrize("name", ["klingon", "base64", "undefined"])
def test_unknown_encoding_is_refused(read, tmp_path, name):
    read(as_csv())
    with pytest.raises(InputError, match=f"'{name}' is no known encoding"):
        read_manifest(tmp_path / "m.csv", name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(range(32)) * 9, "no column 'sample_id'"),
        (as_csv().encode("utf-16")[:-1], "the text is not UTF-16"),
        ("", "has no header"),
        (as_csv([HEADER]), "it has no rows"),
        (as_csv().replace("model_name", "model"), r"no column 'model_name' \(did you mean 'model'"),
        (as_csv().replace("has_speech", "Prompt"), "the column 'prompt' appears twice"),
        (as_csv() + 'x,y,"never closed\nz,y,A dog.\n', "row 4: a quote is out of place"),
        (as_csv() + "x,y,A, b, c, d, e.\n", "row 4 has more cells than the header"),
        (changed(2, "x" * 200_000), "row 2: a cell has over 131072 characters"),
        (changed(5, "[" * 50_000), "row 2: reference_image_paths is not a list"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "save it as .xlsx"),
        (as_xlsx([HEADER, *ROWS])[:900], "is damaged"),
    ],
    ids=range(12),
)
def test_unreadable_manifest_names_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_all_problems_are_listed_at_once(read):
    rows = [ROWS[0], ROWS[0], ["", "m", "p", "maybe", "", '["a.png", "b.png"']]
    with pytest.raises(InputError) as refusal:
        read(as_csv([HEADER, *rows]))
    assert str(refusal.value).splitlines()[1:] == [
        "  row 3: 007, NA is already in row 2; if both are clips of this prompt, give each a seed",
        "  row 4: sample_id is empty",
        "  row 4: has_speech is 'maybe'; write true or false, or leave it blank",
        '  row 4: reference_image_paths is not a list like ["a.png", "b.png"] or a.png;b.png: '
        '["a.png", "b.png"',
    ]


@pytest.mark.parametrize("slip", ["reference_images", "reference_image_path"])
def test_slip_in_a_columns_name_is_refused(read, slip):
    with pytest.raises(InputError, match="did you mean 'reference_image_paths'"):
        read(as_csv().replace("reference_image_paths", slip))


def test_column_that_only_resembles_ours_is_not_taken_for_it(read, capsys):
    samples = read(as_csv().replace("reference_image_paths", "image_paths"))
    assert samples[0].reference_image_paths == ()
    assert "did you mean 'reference_image_paths'" in capsys.readouterr().err


def test_semicolon_keeps_a_comma_in_a_name(read, tmp_path):
    paths = read(changed(5, "a,1.png;/x/b.jpg"))[0].reference_image_paths
    assert paths == (str(tmp_path / "a,1.png"), "/x/b.jpg")


@pytest.mark.parametrize(
    ("sample_id", "board"),
    [("demo_seedance_board2_113", "board2"), ("Board1-7", "board1"), ("keyboard", ""), ("p7", "")],
)
def test_board_is_inferred_from_the_id(sample_id, board):
    assert infer_board(sample_id) == board


def test_manifest_with_no_video_is_refused(read):
    with pytest.raises(InputError, match="no video exists; row 2"):
        check_samples(read(as_csv()), "m.csv")


def test_a_lacking_reference_and_unequal_coverage_are_reported(read):
    rows = [["p1", "a", "One."], ["p1", "b", "One."], ["p2", "a", "@Image1 waves."]]
    samples = read(as_csv([HEADER, *([*row, "", "m.csv"] for row in rows)]))
    mention, coverage = check_samples(samples, "m.csv")
    assert mention.endswith("lacks: row 4 (@Image1)")
    assert coverage.endswith("of 2 prompts, these models have videos for fewer: b (1)")


def test_oversized_files_are_refused_before_they_are_read(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(InputError, match="larger than the limit"):
        read_manifest(tmp_path / "big.csv")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.filelist[0].file_size = text.MAX_BYTES + 1
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_manifest(tmp_path / "bomb.xlsx")


@pytest.mark.tools
def test_too_many_rows_are_refused(read):
    with pytest.raises(InputError, match="more than the limit of 500000 rows"):
        read("sample_id,model_name,prompt\n" + "a,b,c\n" * (reading.MAX_ROWS + 1))


_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff\x1a"))
_AWKWARD = st.text("=+-@'\t\",;|\n\\ a中")
_NAMES = (_TEXT | _AWKWARD).map(str.strip).filter(bool)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.tuples(_NAMES, _NAMES), _TEXT | _AWKWARD, min_size=1, max_size=3))
def test_written_manifest_reads_back_exactly_and_holds_no_formula(tmp_path_factory, prompts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_manifest(
        path, [Sample(sample_id=i, model_name=m, prompt=p) for (i, m), p in prompts.items()]
    )
    assert {(s.sample_id, s.model_name): s.prompt for s in read_manifest(path)} == prompts
    assert not [c for row in table(path) for c in row.values() if c.startswith(tuple("=+-@\t"))]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.integers(0, 200), st.integers(0, 20), st.binary(max_size=8))
def test_damaged_manifest_is_read_or_refused_but_never_crashes(tmp_path_factory, at, cut, put):
    path, clean = tmp_path_factory.getbasetemp() / "damaged.csv", as_csv().encode()
    path.write_bytes(clean[:at] + put + clean[at + cut :])
    try:
        assert all(sample.sample_id and sample.model_name for sample in read_manifest(path))
    except InputError as refusal:
        assert str(path) in str(refusal)


def test_manifest_is_built_from_the_data_set_and_folders_of_videos(tmp_path):
    record = {"sample_id": "board2_001", "prompt": PROMPT, "image_1": "i/1.png", "image_2": ""}
    record |= {f"reference_video_{n}": f"v/{n}.mp4" for n in (1, 2, 3)}
    index = tmp_path / "set/data/samples.jsonl"
    index.parent.mkdir(parents=True)
    index.write_text(json.dumps(record) + "\n" + json.dumps({"sample_id": 5, "prompt": "A cat."}))
    for name in ("kling/board2_001.mp4", "kling/deep/5.MOV", "out/5.mp4", "out/board2_0011.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    videos = ("--videos", tmp_path / "kling", "--videos", f"veo={tmp_path / 'out'}")
    result = run("manifest", "--samples", index, *videos, "--output", tmp_path / "m.csv")
    samples = read_manifest(tmp_path / "m.csv")
    assert [(s.model_name, s.video_path.removeprefix(str(tmp_path))) for s in samples] == [
        ("kling", "/kling/board2_001.mp4"),
        ("veo", ""),
        ("kling", "/kling/deep/5.MOV"),
        ("veo", "/out/5.mp4"),
    ]
    assert (samples[0].board, samples[0].prompt) == ("board2", PROMPT)
    assert samples[0].reference_video_path == tuple(f"{tmp_path}/set/v/{n}.mp4" for n in (1, 2, 3))
    assert "veo: 1 videos match no sample_id" in result.output


def test_validate_opens_every_file(tmp_path):
    assert "9 rows: 3 prompts, 3 models" in run("validate", "--input", "examples/demo.csv").output
    (tmp_path / "a.mp4").write_text("not a clip")
    (tmp_path / "m.csv").write_text("sample_id,model_name,prompt,video_path\np,m,Hi,a.mp4\n")
    assert "error: row 2: a.mp4" in run("validate", "--input", tmp_path / "m.csv", status=1).output


def with_cell(column, cell):
    header = ["sample_id", "model_name", "prompt", "reference_audio_path", column]
    return as_csv([header, ["p", "m", "A.", "a.wav", cell]])


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("intended", "Text; flicker", ("flicker", "text")),
        ("intended", "['cuts']", ("cuts",)),
        ("sound_given", "Yes", True),
        ("sound_given", "", False),
        ("duration", "7,5 s", 7.5),
        ("duration", "1:05", 65),
    ],
)
def test_what_a_row_asks_for_is_read_as_typed_and_written_back(read, tmp_path, column, cell, value):
    samples = read(with_cell(column, cell))
    assert getattr(samples[0], column) == value
    write_manifest(tmp_path / "again.csv", samples)
    assert read_manifest(tmp_path / "again.csv") == samples


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_cell("intended", "flickr"), "did you mean 'flicker'"),
        (with_cell("duration", "5000"), "write the seconds"),
        (with_cell("duration", "0"), "write the seconds"),
        (with_cell("sound_given", "1").replace("a.wav", ""), "must name that one sound"),
    ],
)
def test_what_a_row_asks_for_is_refused_where_it_is_unclear(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
