"""The MultiRef-Compass protocol: a manifest and the settings make a job."""

from collections.abc import Callable
from dataclasses import replace

from metric_tools.contract import Response
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import Choice, Profile, load_profile
from multiref_compass.console import warn
from multiref_compass.engine.job import Job
from multiref_compass.evaluation.default_judges import with_default_profile
from multiref_compass.manifest.checks import check_samples, select
from multiref_compass.manifest.reader import read_manifest, require_columns
from multiref_compass.manifest.sample import OwnColumns, Sample
from multiref_compass.protocols.multiref.paste_penalties import PastePenalties, read_paste_penalties
from multiref_compass.runs.checklists import read_checklists
from multiref_compass.runs.contents import PASTE_STEP
from multiref_compass.settings import Settings


def own_columns(settings: Settings) -> OwnColumns:
    return load_profile(settings.profile).own_columns(settings.metrics)


def multiref_job(settings: Settings, samples: list[Sample] | None = None) -> Job:
    samples = samples or read_manifest(settings.input, settings.encoding, own_columns(settings))
    samples = select(select(samples, "model_name", settings.models), "board", settings.boards)
    for warning in check_samples(samples, settings.input):
        warn(warning)
    paste = read_paste_penalties(settings.paste_per_sample) if settings.paste_per_sample else None
    return replace(job_for(samples, settings, paste), are_rivals=True)


def job_for(samples: list[Sample], settings: Settings, paste: PastePenalties | None = None) -> Job:
    settings = with_default_profile(settings)
    profile = load_profile(settings.profile)
    metrics = profile.metric_names(settings.metrics)
    if samples:  # those of an earlier run, whose profile may have been edited since
        require_columns(profile.own_columns(metrics), samples[0].own, settings.input)
    backends = choose_backends(metrics, profile, settings)
    for name in _unlike_the_paper(profile) & backends.keys():
        unlabelled = backends[name].metric.model_copy(update={"paper_scale": None})
        backends[name] = replace(backends[name], metric=unlabelled)
    supplied: dict[str, Callable[[Sample], Response | None]] = {}
    if settings.checklists:
        supplied["checklist"] = read_checklists(settings.checklists, samples)
    if paste and (entity := backends.get("entity_fidelity")):
        metric = entity.metric.model_copy(update={"steps": [PASTE_STEP]})
        backends["entity_fidelity"] = replace(entity, metric=metric)
        backends[PASTE_STEP] = Backend(PASTE_STEP, profile.metric(PASTE_STEP), label="given")
        supplied[PASTE_STEP] = paste
    optional = profile.unnamed(settings.metrics)
    return Job(
        samples, metrics, backends, settings, supplied, caveat=profile.caveat, optional=optional
    )


def _unlike_the_paper(profile: Profile) -> set[str]:
    """The metrics with another program or other weights than `reference` gives them."""

    def means(choice: Choice | None) -> object:
        choice = choice or Choice()
        return choice.tool, choice.image, choice.command, choice.options.get("models")

    reference = load_profile("reference").backends
    return {
        name
        for name, choice in profile.backends.items()
        if choice and "comparable" not in choice.model_fields_set  # its author may vouch for it
        if name not in profile.metrics and means(choice) != means(reference.get(name))
    }
