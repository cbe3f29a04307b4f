"""Runs a study into its output folder."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version

from metric_tools import contract
from metric_tools.checklist import Checklist
from metric_tools.store import digest
from multiref_compass.execution import Execution
from multiref_compass.given import Checklists
from multiref_compass.manifest.reader import write_manifest
from multiref_compass.runs import contents, output, recording
from multiref_compass.runs.finishing import Finished, finish
from multiref_compass.runs.folder import RESULTS, SAMPLES
from multiref_compass.runs.record import RunConfig
from multiref_compass.study import Study


def run_study(study: Study) -> Finished:
    settings, folder, plan = study.settings, study.settings.output, study.plan
    config = _config(study)
    inputs = [p for p in (settings.input, settings.checklists, settings.paste_per_sample) if p]
    with output.claimed(folder, config, study.samples, inputs):
        with study.consulted() as execution:
            config.state = "complete" if study.execute(execution) else "interrupted"
            config.runtime, config.work = study.machine.runtime_name, execution.work
            config.logs = execution.logs
            records = recording.records(plan, execution, config.provenance, folder)
            output.write_lines(folder / RESULTS, records)
            _save_checklists(study, execution, config)
        del execution  # a large run needs its memory for the tables
        output.write_lines(folder / SAMPLES, map(study.fingerprinted, plan.samples))
        if settings.input.resolve() != (folder / contents.MANIFEST).resolve():
            write_manifest(folder / contents.MANIFEST, plan.samples)
        return finish(folder, config)


def _save_checklists(study: Study, execution: Execution, config: RunConfig) -> None:
    given = study.given.get("checklist")
    checklists = given if isinstance(given, Checklists) else Checklists()
    for task in filter(None, dict.fromkeys(study.plan.rows.get("checklist", ()))):
        if made := execution.result(task).response.output:
            checklists.add(task.sample, Checklist(**made))
    checklists.write(study.settings.output, config)


def _config(study: Study) -> RunConfig:
    settings = study.settings
    paste = settings.paste_per_sample
    speaker = study.backends.get("voice_timbre_similarity")
    timbre = speaker.options if speaker else {}
    flags = {
        "voice_timbre_min_speech_sec": timbre.get(
            "min_speech_sec", settings.voice_timbre_min_speech_sec
        ),
        "voice_timbre_device": timbre.get("device", settings.voice_timbre_device),
    }
    return RunConfig(
        input=str(settings.input),
        output=str(settings.output),
        metrics=study.metrics,
        **{name: value for name, value in flags.items() if value is not None},
        model_cache=str(settings.model_cache),
        paste_per_sample=str(paste) if paste else None,
        auto_paste=not settings.disable_auto_paste,
        protocol=study.protocol,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={
            "multiref-compass": version("multiref-compass"),
            "contract": str(contract.VERSION),
            "python": platform.python_version(),
            "platform": platform.platform(),
        },
        profile=settings.profile,
        caveat=study.caveat,
        seed=settings.seed,
        provenance=recording.provenance(study.plan),
        settings=settings.model_dump(mode="json"),
        manifest_sha256=digest(
            [digest(s.model_dump(exclude={"file_sha256"})) for s in study.samples]
        ),
    )
