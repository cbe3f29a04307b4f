"""The MultiRef-Compass protocol: a manifest and the options of `evaluate` make a study."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from metric_tools.contract import Response
from multiref_compass.backends import Backend, choose_backends
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.given import paste_penalties_of, read_checklists, read_paste_penalties
from multiref_compass.manifest.checks import check_samples, select
from multiref_compass.manifest.reader import read_manifest
from multiref_compass.manifest.sample import Sample
from multiref_compass.methods import describe_change, how_to_rescore
from multiref_compass.profiles import load_profile
from multiref_compass.runs.contents import CHECKLISTS
from multiref_compass.runs.folder import Run, open_run
from multiref_compass.settings import OPERATIONAL, Settings
from multiref_compass.study import Study

PASTE = "paste_artifact"


def multiref_study(options: Mapping[str, Any], *, dry: bool = False) -> Study:
    """`options` are the fields of Settings, `repeat` and `rescore`; None is one's default."""
    options = {name: value for name, value in options.items() if value is not None}
    repeat, rescore = options.pop("repeat", None), options.pop("rescore", None)
    if repeat and rescore:
        raise InputError("give --repeat or --rescore, not both")
    if earlier := repeat or rescore:
        run = open_run(Path(earlier))
        study = _repeated(run, options, "--repeat" if repeat else "--rescore", dry)
        if repeat:
            _check_unchanged(run, study)
        study.plan  # noqa: B018
        if rows := sum(study.fingerprinted(sample) != sample for sample in study.samples):
            warn(f"the clips or references of {rows} rows have changed since {run.folder}")
        return study
    settings = Settings.parse(**options)
    samples = read_manifest(settings.input)
    samples = select(select(samples, "model_name", settings.models), "board", settings.boards)
    for warning in check_samples(samples, settings.input):
        warn(warning)
    paste = read_paste_penalties(settings.paste_per_sample) if settings.paste_per_sample else None
    return _study(samples, settings, paste, dry)


def _study(
    samples: list[Sample], settings: Settings, paste: Callable[[Sample], Response] | None, dry: bool
) -> Study:
    profile = load_profile(settings.profile)
    metrics = profile.metric_names(settings.metrics)
    backends = choose_backends(metrics, profile, settings)
    given: dict[str, Callable[[Sample], Response | None]] = {}
    if settings.checklists:
        given["checklist"] = read_checklists(settings.checklists, samples)
    if paste and "entity_fidelity" in backends:
        entity = backends["entity_fidelity"]
        entity.metric = entity.metric.model_copy(update={"steps": [PASTE]})
        backends[PASTE] = Backend(PASTE, profile.metric(PASTE), label="given")
        given[PASTE] = paste
    return Study(samples, metrics, backends, settings, given, caveat=profile.caveat, dry=dry)


def _repeated(run: Run, options: dict[str, Any], flag: str, dry: bool) -> Study:
    """The earlier run's rows, options, checklists and paste penalties, on this machine."""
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
    earlier["checklists"] = checklists if checklists.is_file() else None
    earlier |= {"shard": "", "metrics": run.config.metrics}
    if run.config.model_cache and Path(run.config.model_cache).is_dir():
        earlier["model_cache"] = run.config.model_cache
    settings = Settings.parse(**earlier | options)
    if settings.output.resolve() == run.folder.resolve():
        raise InputError(f"{flag} needs an --output of its own, so that the earlier run is kept")
    samples = list(run.samples())
    for warning in check_samples(samples, run.folder):
        warn(warning)
    paste = paste_penalties_of(run) if settings.paste_per_sample else None
    return _study(samples, settings, paste, dry)


def _check_unchanged(run: Run, study: Study) -> None:
    changes, releases = [], (run.config.release, version("multiref-compass"))
    for name, before in run.config.provenance.items():
        backend = study.plan.backends.get(name)
        if backend is None:
            changes.append(f"{name} is no longer computed")
            continue
        now = backend.info()
        if now.method != before.method:
            if now.method_version is None and now.lock_sha256 == before.lock_sha256:
                warn(f"{name}: the tool's code has changed since {run.folder}")
            else:
                changes.append(f"{name}: {describe_change(name, before, now, releases)}")
        if now.options != before.options:
            changes.append(f"{name}: its options were {before.options}, and are {now.options}")
        changes += [
            f"{name}: {file} has changed"
            for file in before.weights.keys() & now.weights.keys()
            if now.weights[file].sha256 != before.weights[file].sha256
        ]
    if changes:
        changes[-1] += f"\n{how_to_rescore(run)}"
    refuse(f"the repeat of {run.folder}, which release {run.config.release} made", changes)
