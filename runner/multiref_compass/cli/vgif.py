from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from multiref_compass.cli import options
from multiref_compass.cli.options import PATH
from multiref_compass.cli.printing import prepare_or_preview, print_columns, print_ending, print_run

if TYPE_CHECKING:
    from metric_tools.protocols.vgif.entry import Half, QuestionMode
    from multiref_compass.evaluation.finishing import Finished

_entries_option = click.option(
    "--entries",
    metavar="FILE",
    required=True,
    help="JSONL, JSON, or hf://datasets/OWNER/NAME for a data set on Hugging Face.",
)
_only_option = click.option(
    "--only",
    type=click.Choice(["questions", "rubric"]),
    help="Score this half alone, with no combined score.",
)


@click.group("vgif")
def command() -> None:
    """VGIF-Score: does a clip follow a long, structured prompt?"""


@command.command()
@_entries_option
def validate(entries: str) -> None:
    """Check ids, references, dependencies, cycles and rubrics."""
    from metric_tools.protocols.vgif.entry import rounds
    from multiref_compass.protocols.vgif.entries import entries_file, read_entries

    valid = read_entries(entries_file(entries)).values()
    questions = [entry.original_qa_pairs for entry in valid]
    graphs = [entry.st_dag for entry in valid if entry.st_dag]
    counts = {
        "valid entries": len(valid),
        "model-written": sum(entry.model_written for entry in valid),
        "questions": sum(map(len, questions)),
        "most rounds": max(len(rounds(asked, "dependency-rounds")) for asked in questions),
        "with a graph": len(graphs),
        "nodes": sum(len(graph.nodes) for graph in graphs),
        "edges": sum(len(graph.edges) for graph in graphs),
        "with a rubric": sum("rubric" in entry.halves for entry in valid),
    }
    print_columns(list(counts.items()))


@command.command()
@_entries_option
@click.option("--video", metavar="FILE", type=PATH, help="One clip.")
@click.option("--sample-id", metavar="ID", help="The entry of --video, if its name does not say.")
@click.option(
    "--videos-dir", metavar="[MODEL=]DIR", multiple=True, help="A model's clips. May be repeated."
)
@click.option("--metadata-root", metavar="DIR", type=PATH, help="Where clips' NAME.json lie.")
@click.option("--input", "manifest", metavar="FILE", type=PATH, help="A manifest of many models.")
@click.option("--output", metavar="DIR", required=True, help="The run folder.")
@click.option(
    "--question-mode",
    type=click.Choice(["all-at-once", "dependency-rounds"]),
    default="all-at-once",
    help="One call for all questions (the default), or one for each depth, as published.",
)
@_only_option
@options.encoding_option
@options.overwrite_option
@options.dry_run_option
@options.judge_options
@options.machine_options
def evaluate(
    entries: str,
    video: Path | None,
    sample_id: str | None,
    videos_dir: tuple[str, ...],
    metadata_root: Path | None,
    manifest: Path | None,
    question_mode: "QuestionMode",
    only: "Half | None",
    dry_run: bool,
    **flags: Any,
) -> None:
    """Have a judge answer and rate the clips, and rank the models."""
    from multiref_compass.protocols.vgif.entries import entries_file
    from multiref_compass.protocols.vgif.evaluation import Videos, run_vgif, vgif_job

    videos = Videos(video, sample_id, videos_dir, manifest, metadata_root)
    job = vgif_job(entries_file(entries), videos, question_mode, flags, only)
    _close(run_vgif(prepare_or_preview(job, dry_run)))


@command.command()
@_entries_option
@click.option("--answers", metavar="FILE", required=True, type=PATH, help="A line for each clip.")
@click.option("--output", metavar="DIR", required=True, type=PATH, help="The run folder.")
@_only_option
@options.overwrite_option
def score(
    entries: str, answers: Path, output: Path, only: "Half | None", overwrite: bool | None
) -> None:
    """Score recorded answers and ratings, with no judge."""
    from multiref_compass.protocols.vgif.entries import entries_file
    from multiref_compass.protocols.vgif.recorded import score_recorded

    _close(score_recorded(entries_file(entries), answers, output, only, overwrite=bool(overwrite)))


@command.command("compile")
@click.option(
    "--prompts",
    metavar="FILE",
    required=True,
    type=PATH,
    help="A .txt file with one on each line, or a table with a column `prompt`.",
)
@click.option("--output", metavar="FILE", required=True, type=PATH, help="The JSONL to write.")
@options.encoding_option
@options.dry_run_option
@options.text_judge_options
@options.worker_options
def compile_prompts(prompts: Path, output: Path, dry_run: bool, **flags: Any) -> None:
    """Have a model write entries for prompts of your own."""
    from multiref_compass.protocols.vgif.compiling import compile_entries, compile_job

    prepared = prepare_or_preview(compile_job(prompts, output, flags), dry_run)
    outputs = compile_entries(prepared, output)
    if outputs.made:
        click.echo(f"{output}: {len(outputs.made)} model-written entries; read them before use.")
    print_ending(outputs.failures, outputs.work, outputs.interrupted)


def _close(run: "Finished") -> NoReturn:
    from multiref_compass.protocols.vgif.tables import closing_rows

    print_columns(closing_rows(run.folder))
    click.echo()
    print_run(run)
