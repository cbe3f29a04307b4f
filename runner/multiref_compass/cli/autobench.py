"""The flags keep the original's spelling, with underscores."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.options import PATH
from multiref_compass.cli.printing import prepare_or_preview, print_causes, print_ending
from multiref_compass.errors import ExitStatus, InputError, counted

if TYPE_CHECKING:
    from metric_tools.protocols.autobench.rule import Mode

_PROVIDERS = "gemini[:MODEL], openai:MODEL or local[:MODEL]"

_questions_option = click.option(
    "--vab_path", metavar="FILE", required=True, type=PATH, help="The question file."
)
_mode_option = click.option(
    "--mode",
    type=click.Choice(["selected", "rejected"]),
    default="selected",
    help="The reference answers to beat. Default: selected.",
)
_asking_options = options.together(
    click.option(
        "--worker_num", type=click.IntRange(1, 256), help="The same as --judge-concurrency."
    ),
    click.option(
        "--whole_video", is_flag=True, help="Show every subtitle, and frames up to the very end."
    ),
    options.dry_run_option,
    options.judge_options,
    options.machine_options,
)


@click.group("autobench")
def command() -> None:
    """VideoAutoBench: open questions on long videos. LVB_PATH names LongVideoBench's folder."""


@command.command()
@_questions_option
@click.option("--ans_path", metavar="FILE", required=True, type=PATH, help="The file to write.")
@click.option("--model", metavar="PROVIDER:MODEL", help="The tested model; the same as --judge.")
@_asking_options
def answer(
    vab_path: Path,
    ans_path: Path,
    model: str | None,
    whole_video: bool,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Have a model answer the questions. The --judge-* flags apply to that model."""
    from multiref_compass.protocols.autobench.answering import answer_job, answer_questions
    from multiref_compass.protocols.autobench.benchmark import read_questions
    from multiref_compass.settings import Settings

    if bool(model) == bool(flags["judge"]):
        raise InputError(f"name the tested model once, with --model {_PROVIDERS}")
    flags["judge"] = model or flags["judge"]
    flags["judge_concurrency"] = flags.pop("worker_num") or flags["judge_concurrency"]
    settings = Settings.parse(**flags, input=vab_path, output=f"{ans_path}.run")
    questions = read_questions(vab_path)
    prepared = prepare_or_preview(answer_job(questions, settings, whole_video=whole_video), dry_run)
    outputs = answer_questions(prepared, questions, ans_path)
    if outputs.made:
        answers, asked = counted(len(outputs.made), "answer"), counted(len(questions), "question")
        click.echo(f"{ans_path}: {answers} to {asked}")
    print_ending(outputs.failures, outputs.work, outputs.interrupted)


@command.command()
@_questions_option
@click.option("--ans_path", metavar="FILE", required=True, type=PATH, help="The answer file.")
@click.option("--output_dir", metavar="DIR", required=True, type=PATH, help="For QID.jsonl files.")
@click.option("--run_dir", metavar="DIR", help="The run folder. Default: OUTPUT_DIR.run.")
@_mode_option
@click.option("--swap", is_flag=True, help="Judge both orders, and measure position bias.")
@options.overwrite_option
@_asking_options
def judge(
    vab_path: Path,
    ans_path: Path,
    output_dir: Path,
    run_dir: str | None,
    mode: "Mode",
    swap: bool,
    whole_video: bool,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Have a judge compare each answer with its reference."""
    from multiref_compass.protocols.autobench.benchmark import read_answers, read_questions
    from multiref_compass.protocols.autobench.judging import Contest, judge_answers, judge_job
    from multiref_compass.protocols.autobench.scoring import score_results, summary
    from multiref_compass.settings import Settings

    if not flags["judge"]:
        raise InputError(f"choose a judge with --judge {_PROVIDERS}; the paper's was openai:gpt-4o")
    flags["judge_concurrency"] = flags.pop("worker_num") or flags["judge_concurrency"]
    places = {"input": ans_path, "output": run_dir or f"{output_dir.resolve()}.run"}
    settings = Settings.parse(**flags, **places, profile="autobench")
    questions = read_questions(vab_path)
    contest = Contest(questions, read_answers(ans_path, questions), mode, swap)
    prepared = prepare_or_preview(judge_job(contest, settings, whole_video=whole_video), dry_run)
    run, failures = judge_answers(prepared, contest, output_dir)
    if len(failures) < len(contest.responses):
        click.echo(f"{summary(score_results(output_dir, questions, mode))}\n")
    click.echo(f"Run folder: {run.folder}")
    print_ending(failures, run.config.work, run.config.state == "interrupted")


@command.command()
@_questions_option
@click.option("--input_dir", metavar="DIR", required=True, type=PATH, help="A folder or a zip.")
@_mode_option
def score(vab_path: Path, input_dir: Path, mode: "Mode") -> None:
    """Print the win rate of a set of result files, ours or the original's."""
    from multiref_compass.protocols.autobench.benchmark import read_questions
    from multiref_compass.protocols.autobench.scoring import score_results, summary

    sheet = score_results(input_dir, read_questions(vab_path), mode)
    click.echo(summary(sheet))
    if sheet.errors:
        heading = f"\nFiles that do not count, to judge again: {len(sheet.errors)}"
        print_causes(heading, sheet.errors)
        sys.exit(ExitStatus.ERROR_ROWS)
