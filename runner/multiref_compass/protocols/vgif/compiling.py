"""`vgif compile`: a model turns the user's own prompts into entries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from metric_tools.protocols.vgif.entry import Domains, Entry
from metric_tools.storage.store import write_text
from multiref_compass.catalogue.judges import is_local
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.errors import InputError, refuse
from multiref_compass.evaluation.running import Outputs, run_steps
from multiref_compass.files.sheets import Row, read_sheet, read_text
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.vgif.metric import METRIC, judged

TASK = "vgif_compile"


def compile_job(prompts: Path, output: Path, flags: Mapping[str, Any]) -> Job:
    """`flags` are fields of Settings. The workers' logs go to OUTPUT.run/logs."""
    if is_local(flags.get("judge") or ""):
        raise InputError(
            "a local judge answers closed questions and cannot write entries; "
            "choose --judge gemini or openai:MODEL, which may be a server of your own"
        )
    metric = Metric(fields=["prompt"], judge=METRIC.judge)
    places = {"input": prompts, "output": f"{output}.run"}
    settings, backends = judged(TASK, metric, "judge", {**flags, **places})
    samples = _read_prompts(prompts, settings.encoding)
    return Job(samples, [TASK], backends, settings, protocol="vgif")


def compile_entries(prepared: PreparedJob, output: Path) -> Outputs:
    outputs = run_steps(prepared)
    if entries := [_named(Entry.model_validate(made), sample) for sample, made in outputs.made]:
        _write(output, [entry.model_dump_json(exclude={"index"}) for entry in entries])
    return outputs


def _named(entry: Entry, sample: Sample) -> Entry:
    domains = Domains(**entry.domain_info.model_dump() | sample.extra)
    return entry.model_copy(update={"sample_id": sample.sample_id, "domain_info": domains})


def _write(output: Path, lines: list[str]) -> None:
    """A second run may add to the file, but never undoes an edit."""
    if output.exists() and not set(filter(None, read_text(output).split("\n"))) <= set(lines):
        raise InputError(
            f"{output} holds other entries, which would be lost; "
            "run again with another --output, which costs no call"
        )
    write_text(output, "".join(f"{line}\n" for line in lines))


def _read_prompts(path: Path, encoding: str) -> list[Sample]:
    """A .txt file has a prompt on each line. Any other is a table with a column `prompt`."""
    if path.suffix.lower() == ".txt":
        lines = enumerate(read_text(path, encoding=encoding).split("\n"), 1)
        rows = [Row(number, {"prompt": line}) for number, line in lines if line.strip()]
    else:
        rows = read_sheet(path, ["prompt"], encoding).rows
    samples: dict[str, Sample] = {}
    problems = [] if rows else ["it has no prompts"]
    for index, row in enumerate(rows):
        cells = {name: cell.strip() for name, cell in row.cells.items()}
        sample = Sample(
            sample_id=cells.get("sample_id", f"prompt_{index:04}"),
            model_name="",
            prompt=cells["prompt"],
            row=row.number,
            extra={name: cells[name] for name in Domains.model_fields if cells.get(name)},
        )
        first = samples.setdefault(sample.sample_id, sample)
        if not (sample.sample_id and sample.prompt):
            problems.append(f"row {row.number}: its sample_id or its prompt is empty")
        elif first.prompt != sample.prompt:  # a manifest repeats each prompt for each model
            problems.append(f"row {row.number}: row {first.row} has the same id and another prompt")
    refuse(path, problems)
    return list(samples.values())
