"""Makes a candidate's job from the baseline's run, and checks it before anything is paid for."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from multiref_compass.console import warn
from multiref_compass.engine import recording
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.errors import InputError
from multiref_compass.gate.inputs import other_references
from multiref_compass.gate.side import Side, one_model
from multiref_compass.gate.terms import Terms, is_left_out, why_unfit
from multiref_compass.gate.verdict import Rule
from multiref_compass.manifest.reader import read_manifest
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.shortfall import Shortfall, terms_of
from multiref_compass.protocols.multiref.job import multiref_job, own_columns
from multiref_compass.protocols.multiref.options import settings_like
from multiref_compass.runs.differences import differences, refuse_differences
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.runs.provenance import Conditions
from multiref_compass.settings import Settings
from multiref_compass.stats.sequential import prompt_order
from multiref_compass.stats.values import ERRORS, count

_BY_FLAGS = "A table holds no options: give gate its --profile, --judge and any others as flags."


@dataclass(frozen=True)
class PreparedGate:
    baseline: Side
    conditions: Conditions  # the baseline's
    prepared: PreparedJob  # the candidate's
    rules: dict[str, Rule]  # of the metrics with a margin
    floors: dict[str, float]
    prompts: list[str]  # the baseline's, in the order in which they are judged


def prepare_gate(
    baseline: Side, terms: Terms, model: str | None, options: dict[str, Any]
) -> PreparedGate:
    """`options` are fields of Settings. A run folder leaves only the candidate's files, and those
    that change no result; a table holds no options, so they are all given."""
    names = terms.chosen(baseline)
    unfit = {name: reason for name in names if (reason := why_unfit(name, baseline))}
    fit = [name for name in names if name not in unfit]
    rules = terms.rules(baseline, fit)
    old = baseline.scores.conditions(baseline.model, fit)
    config, infos = baseline.scores.config, {n: baseline.scores.metrics[n].info for n in fit}
    if not (config.protocol == "multiref" if config else all(i.backend for i in infos.values())):
        raise InputError(
            f"{baseline.path} was not scored by evaluate or a Scorer, so gate cannot score a "
            "candidate in its way; score the candidate as the baseline was, and then run compare"
        )
    scored = [name for name in names if not is_left_out(name, baseline)]
    settings = _settings(baseline, scored or names, options)
    prepared = prepare(multiref_job(settings, _rows(settings, model, baseline)))
    _hold_to_lengths(prepared, baseline)
    samples = list(map(prepared.fingerprinted, prepared.plan.samples))
    found = differences(old, _conditions(prepared, samples, fit))
    found += other_references(baseline.samples, samples)
    if not baseline.run:
        found = [one._replace(cures=[*one.cures, _BY_FLAGS]) if one.task else one for one in found]
    refuse_differences(f"the comparison of {baseline.path} with {settings.input}", found, infos)

    for name, reason in unfit.items():
        if terms.insists_on(name, baseline):
            warn(f"{name} cannot pass: {reason}")
    for name, rule in rules.items():
        errors = count(baseline.rows(name, baseline.prompts)[0], *ERRORS).sum()
        if errors > rule.allowed_errors:
            warn(
                f"{name} cannot pass, since the baseline has error rows ({errors}); evaluate the "
                "baseline again, or add --allow-errors. A regression can still be found"
            )
    prompts = prompt_order(baseline.prompts, terms.order_seed or 0)
    return PreparedGate(baseline, old, prepared, rules, terms.floors_of(fit), prompts)


def _settings(baseline: Side, metrics: list[str], options: dict[str, Any]) -> Settings:
    if options.get("judge_tier") == "batch":
        raise InputError(
            "gate cannot take --judge-tier batch, since each of its rounds could wait a day; "
            "use flex, or run evaluate and then compare"
        )
    if (run := baseline.run) is None:
        return Settings.parse(**options, metrics=metrics)
    own = {"input": options.pop("input"), "metrics": metrics, "models": [], "boards": []}
    own["paste_per_sample"] = options.pop("paste_per_sample", None)
    if run.config.paste_per_sample and "entity_fidelity" in metrics and not own["paste_per_sample"]:
        raise InputError(
            f"{run.folder} took its paste penalties from a file; give the candidate's with "
            "--paste-per-sample"
        )
    options.setdefault("judge_price", run.config.settings.get("judge_price"))
    return settings_like(run, options, "gate", **own)


def _rows(settings: Settings, named: str | None, baseline: Side) -> list[Sample]:
    """One model's, on the baseline's prompts."""
    manifest = settings.input
    samples = read_manifest(manifest, settings.encoding, own_columns(settings))
    asked = set(baseline.prompt_of)
    models = list(dict.fromkeys(sample.model_name for sample in samples))
    model = one_model(manifest, models, named, "--candidate-model")
    given = {sample.sample_id for sample in samples if sample.model_name == model}
    if not given & asked:
        raise InputError(f"{baseline.path} and {manifest} share no sample_id")
    if added := given - asked:
        warn(f"{manifest}: prompts that the baseline lacks are left out: {len(added)}")
    if lacking := set(baseline.prompts) - {baseline.prompt_of[name] for name in given & asked}:
        warn(f"{manifest}: prompts of the baseline that it lacks count as skips: {len(lacking)}")
    return [s for s in samples if s.model_name == model and s.sample_id in asked]


def _hold_to_lengths(prepared: PreparedJob, baseline: Side) -> None:
    """As `compare` will, so that no round stops on a score that has yet to be charged."""
    terms = terms_of(baseline.scores, baseline.model)
    for task in prepared.plan.tasks:
        if own := task.shortfall:
            owed = max(own.owed * own.is_asked, terms.get(task.sample.sample_id, 0))
            task.shortfall = Shortfall(own.seconds, owed, own.is_asked)


def _conditions(prepared: PreparedJob, samples: list[Sample], metrics: list[str]) -> Conditions:
    """All that can be known before the candidate is scored."""
    plan, infos = prepared.plan, recording.provenance(prepared.plan)
    busy = {task.backend.task for task in plan.tasks if not task.decided}
    idle = {name for name, b in plan.backends.items() if name not in busy and not b.unavailable}
    planned = Conditions(release=version("multiref-compass"), infos=infos, idle=idle)
    for sample in samples:
        planned.add_sample(sample)
    for task in filter(None, plan.rows.get(CHECKLIST, ())):
        if task.decided and task.decided.output:
            planned.add_checklist(task.sample.identity, task.decided.output)
    return planned.for_metrics({name: infos[name] for name in metrics})
