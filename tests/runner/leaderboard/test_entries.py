"""Models that are declared as not entered on a board, or as making no sound."""

import json

from multiref_compass.leaderboard import closing_table, write_tables
from multiref_compass.leaderboard.lines import NO_RANKS, WHY
from tests import commands
from tests.clips import flat, numbered, tone, write_clip, write_picture, write_sound
from tests.run_folders import write_run

METRIC = "audio_quality"


def ranks(board):
    return {name: model.rank for name, model in board.metrics[METRIC].models.items()}


def test_no_rank_rests_on_a_board_that_was_not_entered(tmp_path):
    models = {"all": [2, 2], "some": [5, "not_entered"], "shy": [4, "output_missing"]}
    standings = write_tables(write_run(tmp_path, {METRIC: models}, boards=("x", "y")))
    assert ranks(standings.boards["x"]) == {"some": 1, "shy": 2, "all": 3}
    assert ranks(standings.overall) == {"shy": 1, "all": 2, "some": None}
    assert standings.overall.groups["basic_quality"].models["some"].rank is None
    assert standings.boards["y"].metrics[METRIC].models["some"].mean is None
    assert "not entered on every prompt: some." in (tmp_path / "leaderboard.md").read_text()


def test_declarations_go_from_the_flags_to_the_rows_and_dodge_no_gate(toy):
    toy.clips(a=["one", "two"], b=["one", None], c=["one", "two"])
    toy.manifest.unlink()
    (toy.folder / "prompts.csv").write_text("sample_id,prompt\np0,One.\np1,Two.")
    said = commands.run(
        *("manifest", "--samples", toy.folder / "prompts.csv", "--output", toy.manifest),
        *("--videos", toy.folder / "clips/{model}/{id}.mp4", "--board", "p", "--board", "p1"),
        *("--not-entered", "b=p1", "--no-sound", "c"),
    )
    assert "warning" not in said.output
    profile = toy.folder / "toy.yaml"
    profile.write_text(profile.read_text().replace("summary: Toy", "needs_sound: true"))
    toy.run()
    assert toy.outcomes() == [3, 3, "not_entered", 3, "not_entered", "not_entered"]
    models = ("--baseline-model", "a", "--candidate-model", "c", "--margin", "0.1")
    commands.run("compare", toy.output, toy.output, *models, status=4)


def test_withholding_is_counted_though_no_rival_is_on_every_board(tmp_path):
    models = {"shy": [2, "output_missing"], "left": [5, "not_entered"]}
    standings = write_tables(write_run(tmp_path, {METRIC: models}, boards=("x", "y")))
    assert standings.overall.metrics[METRIC].models["shy"].withheld == 1


def test_a_models_poster_and_sound_are_no_references(tmp_path):
    (tmp_path / "p").mkdir()
    write_clip(tmp_path / "p/a.mp4", numbered(2))
    write_sound(tmp_path / "p/a.wav", tone(0.2))
    face = [write_picture(tmp_path / f"p/{name}.png", flat(99)) for name in ("a", "face")][1]
    (tmp_path / "prompts.json").write_text('{"p": "One."}')
    commands.run(
        *("manifest", "--samples", tmp_path / "prompts.json", "--output", tmp_path / "clips.csv"),
        *("--videos", tmp_path / "{id}/{model}.mp4", "--references", tmp_path / "{id}/*"),
    )
    [row] = commands.table(tmp_path / "clips.csv")
    assert (*json.loads(row["reference_image_paths"]), row["reference_audio_path"]) == (face, "")


def test_a_board_can_be_declared_to_give_its_sound(toy):
    toy.clips(a=["one", "two"])
    toy.manifest.unlink()
    (toy.folder / "prompts.csv").write_text("sample_id,prompt\np0,One.\np1,Two.")
    write_sound(toy.folder / "p1.wav", tone(0.2))
    command = (
        *("manifest", "--samples", toy.folder / "prompts.csv", "--output", toy.manifest),
        *("--videos", toy.folder / "clips/a", "--references", toy.folder / "{id}.wav"),
        *("--board", "p0", "--board", "p1", "--sound-given"),
    )
    assert "p0 has no single reference sound" in commands.run(*command, "p0", status=2).output
    commands.run(*command, "p1")
    assert [row["sound_given"].lower() for row in commands.table(toy.manifest)][1] == "true"
    assert commands.table(toy.manifest)[0]["sound_given"].lower() != "true"


def test_the_only_model_on_every_board_is_not_first_overall(tmp_path):
    models = {"both": [2, 2], "left": [5, "not_entered"], "right": ["not_entered", 5]}
    standings = write_tables(write_run(tmp_path, {METRIC: models}, boards=("x", "y")))
    assert set(ranks(standings.overall).values()) == {None}
    assert ranks(standings.boards["x"]) == {"left": 1, "both": 2, "right": None}


def test_tables_hold_only_what_was_entered(tmp_path):
    models = {"shy": [2, "output_missing"], "left": [5, "not_entered"], "right": ["not_entered", 5]}
    run = write_run(tmp_path / "run", {METRIC: models}, boards=("x", "y"))
    terminal = " ".join(closing_table(write_tables(run)).split())
    texts = {name: (run / name).read_text() for name in ("leaderboard.md", "leaderboard.tex")}
    assert NO_RANKS in terminal and NO_RANKS in texts["leaderboard.md"]
    assert WHY not in terminal and WHY not in texts["leaderboard.tex"]
    assert "(3 clips)" in (run / "leaderboard_methods.tex").read_text()
    pairs = (run / "leaderboard_pairs.tex").read_text()
    assert r"left vs.\ shy" in pairs and r"left vs.\ right" not in pairs

    def table(*flags):
        commands.run("table", run, "--output", tmp_path / "t.tex", "--overwrite", *flags)
        return (tmp_path / "t.tex").read_text()

    assert "shy &" in table("--board", "y") and "left" not in table("--board", "y")
    named = table("--board", "y", "--models", "right,left=Theirs")
    assert "Theirs &" in named and "every prompt: Theirs." in named
