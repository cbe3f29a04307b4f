"""`table` and `figure`: what a user picks from a run, written where they say."""

from collections.abc import Sequence
from pathlib import Path

from metric_tools.storage.store import replacing, write_text
from multiref_compass.errors import InputError
from multiref_compass.leaderboard.paper import figure
from multiref_compass.leaderboard.paper.choice import Choice, display_names, known
from multiref_compass.leaderboard.paper.tables import means_table
from multiref_compass.leaderboard.paper.tex import tex_file
from multiref_compass.leaderboard.standings import standings
from multiref_compass.manifest.sample import Sample, by_name
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.reader import load_scores


def write_table(run: Path, output: Path, choice: Choice, *, overwrite: bool) -> None:
    _require_free([output], overwrite)
    write_text(output, tex_file(means_table(standings(load_scores(run)), choice)))


def write_figure(
    run: Path, output: Path, prompt: str, models: Sequence[str], frames: int, *, overwrite: bool
) -> list[Path]:
    """Each model's first seed that has a clip."""
    stem = output.stem if output.suffix.lower() in (".pdf", ".png") else output.name
    paths = [output.parent / f"{stem}{suffix}" for suffix in (".pdf", ".png")]
    _require_free(paths, overwrite)
    samples = sorted(
        open_run(run).samples(), key=lambda s: (by_name(s.model_name), by_name(s.seed))
    )
    known(prompt, dict.fromkeys(sample.sample_id for sample in samples), "sample_id")
    with_clip: dict[str, Sample] = {}
    for sample in samples:
        if sample.sample_id == prompt and sample.video_path and Path(sample.video_path).exists():
            with_clip.setdefault(sample.model_name, sample)
    if not with_clip:
        raise InputError(f"no clip of {prompt} is where the run found it")
    names = display_names(models, with_clip)
    if len(set(names.values())) < len(names):
        raise InputError("--models gives two models one name")
    rows = {name: with_clip[model] for model, name in names.items()}
    sheet = figure.drawn(figure.strips(rows, frames), frames)
    for path in paths:
        with replacing(path) as file:
            file.write(figure.encoded(sheet, path))
    return paths


def _require_free(paths: Sequence[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists; add --overwrite, or choose another --output")
