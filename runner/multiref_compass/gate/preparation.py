"""Makes a candidate's job from the baseline's run, and checks it before anything is paid for."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from multiref_compass.console import warn
from multiref_compass.engine import recording
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.errors import InputError, refuse
from multiref_compass.gate.comparison import Terms, chosen_metrics, one_model, why_unfit
from multiref_compass.gate.verdict import Rule
from multiref_compass.manifest.reader import read_manifest
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.multiref.job import multiref_job, own_columns
from multiref_compass.protocols.multiref.repeat import settings_like
from multiref_compass.runs.differences import (
    Conditions,
    Side,
    checklist_digest,
    unequal_conditions,
)
from multiref_compass.runs.folder import Run
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.settings import Settings
from multiref_compass.stats.sequential import prompt_order
from multiref_compass.stats.values import ERRORS, count


@dataclass(frozen=True)
class PreparedGate:
    baseline: Side
    prepared: PreparedJob  # the candidate's
    rules: dict[str, Rule]  # of the metrics in the gate
    prompts: list[str]  # the baseline's, in the order in which they are judged


def prepare_gate(
    baseline: Side, terms: Terms, model: str | None, options: Mapping[str, Any]
) -> PreparedGate:
    """`options` are fields of Settings: the candidate's files, and those that change no result."""
    if (run := baseline.run) is None or run.config.protocol != "multiref":
        raise InputError(
            f"{baseline.folder} is no run folder of evaluate, so gate cannot score a candidate "
            "in its way; score the candidate as the baseline was, and then run compare"
        )
    names = chosen_metrics(baseline, terms.metrics)
    unfit = {name: reason for name in names if (reason := why_unfit(name, baseline))}
    rules = terms.rules(baseline, [name for name in names if name not in unfit])
    settings = _settings(run, names, dict(options))
    prepared = prepare(multiref_job(settings, _rows(settings, model, baseline)))
    old = Conditions.of(run, baseline.model, list(rules))
    problems = unequal_conditions(old, _conditions(prepared), list(rules))
    refuse(f"the comparison of {baseline.folder} with {settings.input}", problems)

    for name, reason in unfit.items() if terms.metrics else ():
        warn(f"{name} cannot pass: {reason}")
    for name, rule in rules.items():
        errors = count(baseline.rows(name, baseline.prompts)[0], *ERRORS).sum()
        if errors > rule.allowed_errors:
            warn(
                f"{name} cannot pass, since the baseline has error rows ({errors}); evaluate the "
                "baseline again, or add --allow-errors. A regression can still be found"
            )
    return PreparedGate(
        baseline, prepared, rules, prompt_order(baseline.prompts, terms.order_seed or 0)
    )


def _settings(run: Run, metrics: list[str], options: dict[str, Any]) -> Settings:
    own = {"input": options.pop("input"), "metrics": metrics, "models": [], "boards": []}
    own["paste_per_sample"] = options.pop("paste_per_sample", None)
    if run.config.paste_per_sample and "entity_fidelity" in metrics and not own["paste_per_sample"]:
        raise InputError(
            f"{run.folder} took its paste penalties from a file; give the candidate's with "
            "--paste-per-sample"
        )
    if options.get("judge_tier") == "batch":
        raise InputError(
            "gate cannot take --judge-tier batch, since each of its rounds could wait a day; "
            "use flex, or run evaluate and then compare"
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
        raise InputError(f"{baseline.folder} and {manifest} share no sample_id")
    if added := given - asked:
        warn(f"{manifest}: prompts that the baseline lacks are left out: {len(added)}")
    if lacking := set(baseline.prompts) - {baseline.prompt_of[name] for name in given & asked}:
        warn(f"{manifest}: prompts of the baseline that it lacks count as skips: {len(lacking)}")
    return [s for s in samples if s.model_name == model and s.sample_id in asked]


def _conditions(prepared: PreparedJob) -> Conditions:
    plan = prepared.plan
    checklists = {
        task.sample.sample_id: checklist_digest(task.decided.output)
        for task in filter(None, plan.rows.get(CHECKLIST, ()))
        if task.decided and task.decided.output
    }
    samples = list(map(prepared.fingerprinted, plan.samples))
    return Conditions(version("multiref-compass"), recording.provenance(plan), samples, checklists)
