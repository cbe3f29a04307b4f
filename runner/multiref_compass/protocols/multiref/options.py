"""The options of `evaluate`, or an earlier run's rows and options, make a prepared job."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from multiref_compass.catalogue.programs import tool, tool_names
from multiref_compass.console import warn
from multiref_compass.engine import recording
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.errors import InputError
from multiref_compass.evaluation.default_judges import with_folders_judges
from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.sample import describe
from multiref_compass.protocols.multiref.job import job_for, multiref_job
from multiref_compass.protocols.multiref.paste_penalties import paste_penalties_of
from multiref_compass.runs.contents import CHECKLISTS
from multiref_compass.runs.differences import Difference, differences, refuse_differences
from multiref_compass.runs.folder import Run, open_run
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.runs.output import EDITED
from multiref_compass.runs.provenance import Conditions
from multiref_compass.settings import OPERATIONAL, Settings


def prepare_evaluation(options: Mapping[str, Any], *, dry: bool = False) -> PreparedJob:
    """`options` are the fields of Settings, `repeat` and `rescore`; None is one's default."""
    options = {name: value for name, value in options.items() if value is not None}
    repeat, rescore = options.pop("repeat", None), options.pop("rescore", None)
    if repeat and rescore:
        raise InputError("give --repeat or --rescore, not both")
    if earlier := repeat or rescore:
        return _prepare_again(open_run(Path(earlier)), options, rescore=bool(rescore), dry=dry)
    settings = Settings.parse(**options)
    return prepare(multiref_job(with_folders_judges(settings, settings.output)), dry=dry)


def _prepare_again(
    run: Run, options: Mapping[str, Any], *, rescore: bool, dry: bool
) -> PreparedJob:
    """A repeat must use the earlier run's files and methods. A rescoring uses today's."""
    settings = settings_like(run, dict(options), "--rescore" if rescore else "--repeat")
    samples = list(run.samples())
    for warning in check_samples(samples, run.folder):
        warn(warning)
    paste = paste_penalties_of(run) if settings.paste_per_sample else None
    left_out = {name for name, info in run.config.provenance.items() if info.is_left_out}
    job = replace(job_for(samples, settings, paste), optional=left_out, are_rivals=True)
    prepared = prepare(job, dry=dry)
    if not rescore:
        _check_unchanged(run, prepared)
    return prepared


def settings_like(run: Run, options: dict[str, Any], flag: str, **own: Any) -> Settings:
    """With the run's checklists. `options` say where and how fast; `own` overrule the run's."""
    address = run.config.settings.get("judge_base_url") or ""
    if options.pop("judge_base_url", "") != address:  # a folder must not choose who gets a key
        cure = f"add --judge-base-url {address} to send your key and clips there"
        raise InputError(f"{run.folder}: {cure if address else 'it used no --judge-base-url'}")
    if fixed := sorted(options.keys() - OPERATIONAL):
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in fixed)
        raise InputError(f"{flag} uses the earlier run's options, so it cannot take {flags}")
    if run.config.protocol != "multiref":
        raise InputError(f"{run.folder} is a {run.config.protocol} run; run its own command again")
    earlier = {k: v for k, v in run.config.settings.items() if k not in OPERATIONAL}
    checklists = run.folder / CHECKLISTS
    outdated = flag == "--rescore" and not earlier.get("checklists") and _older_checklists(run)
    earlier["checklists"] = checklists if checklists.is_file() and not outdated else None
    earlier["earlier_judges"] = {name: info.judge for name, info in run.config.provenance.items()}
    earlier["earlier_options"] = {name: i.options for name, i in run.config.provenance.items()}
    earlier |= {"shard": "", "metrics": run.config.metrics}
    if run.config.model_cache and Path(run.config.model_cache).is_dir():
        earlier["model_cache"] = run.config.model_cache
    settings = Settings.parse(**earlier | options | own)
    if settings.output.resolve() == run.folder.resolve():
        raise InputError(f"{flag} needs an --output of its own, so that the earlier run is kept")
    return settings


def _older_checklists(run: Run) -> bool:
    """Those of an older method may lack lines. A judge's replies are reused to make new ones."""
    made = run.config.provenance.get("checklist")
    if made is None or made.tool not in tool_names():
        return False
    return (made.method_version or 1) < tool(made.tool).spec.methods["checklist"]


def _changed_files(run: Run, prepared: PreparedJob) -> list[str]:
    changes = []
    rows = [s for s in prepared.job.samples if s.file_sha256 and prepared.fingerprinted(s) != s]
    if rows:
        first = describe(rows[0].identity)
        changes.append(f"the clips or references of {len(rows)} rows have changed, as in {first}")
    checklists, made = run.folder / CHECKLISTS, run.config.checklists_sha256
    if made not in ("", EDITED) and prepared.digests.of(str(checklists)) not in (made, None):
        changes.append(f"{checklists} has been edited")
    return changes


def _check_unchanged(run: Run, prepared: PreparedJob) -> None:
    plan, before = prepared.plan, Conditions.of(run)
    changes = _changed_files(run, prepared)
    changes += [
        f"{name} is no longer computed" for name in before.infos if name not in plan.backends
    ]
    infos = recording.provenance(plan)
    if all(task.decided for task in filter(None, plan.rows.get(CHECKLIST, ()))):
        infos.pop(CHECKLIST, None)  # the earlier run's own are used, whatever made them
    # Weights that are missing here give error rows, and no other scores.
    idle = [name for name, backend in plan.backends.items() if backend.downloads]
    now = Conditions(release=version("multiref-compass"), infos=infos, idle=idle)
    found = [*(Difference("", change) for change in changes), *differences(before, now)]
    subject = f"the repeat of {run.folder}, which release {run.config.release} made"
    refuse_differences(subject, [one._replace(cures=[run.how_to_rescore()]) for one in found])
