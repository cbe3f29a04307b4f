"""A paper's paragraph on how the scores were made, and its BibTeX entries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import counted
from multiref_compass.leaderboard.lines import PROVISIONAL
from multiref_compass.leaderboard.markup import percent
from multiref_compass.leaderboard.paper.tex import latex, sentences
from multiref_compass.leaderboard.standings import MetricStanding, Standings
from multiref_compass.runs.grid import Scores
from multiref_compass.runs.record import RunConfig

# Options that change what a judge is shown or asked.
_JUDGE_OPTIONS = {
    "repeats": "mean of {} calls",
    "fps": "{} frames a second",
    "max_images": "at most {} pictures",
}

TOOLKIT = "multiref-compass"
# By a run's `protocol`: its name, and its paper.
PROTOCOLS = {
    "multiref": ("MultiRef-Compass", {"year": "2026", "howpublished": "arXiv:2607.14189"}),
    "vgif": (
        "VGIF-Score",
        {
            "title": "{VGIF-Score}: Interpretable and Diagnostic Evaluation of Spatio-Temporal "
            "Instruction Following in Video Generation",
            "author": "Songyu Xu and Xin Wang and Qiang Chen and Xinran Wang and Muxi Diao and "
            "Yuxuan Zhang and Kongming Liang and Rui Lin and Zhanyu Ma",
            "year": "2026",
            "howpublished": "arXiv:2607.13527",
        },
    ),
    "autobench": (
        "VideoAutoBench",
        {
            "title": "{VideoAutoArena}: An Automated Arena for Evaluating Large Multimodal Models "
            "in Video Analysis through User Simulation",
            "author": "Ziyang Luo and Haoning Wu and Dongxu Li and Jing Ma and "
            "Mohan Kankanhalli and Junnan Li",
            "year": "2024",
            "howpublished": "arXiv:2411.13281",
        },
    ),
}


def methods(config: RunConfig, scores: Scores, standings: Standings) -> str:
    metrics = standings.overall.metrics
    scored = {name: m for name, m in metrics.items() if any(e.scored for e in m.models.values())}
    steps = [step for metric in scored.values() for step in metric.info.steps]
    tasks = {name: metric.info for name, metric in scored.items()}
    tasks |= {step: config.provenance[step] for step in steps if step in config.provenance}
    indicative = [name for name, metric in scored.items() if metric.info.indicative]
    return sentences(
        [
            r"\paragraph{Evaluation.}{\sloppy",
            _what_was_scored(config, scores, standings.clips),
            *_how(tasks, config.metrics),
            _sentence("There is no score for", [name for name in metrics if name not in scored]),
            _sentence("The scores are indicative only, and are not ranked, for", indicative),
            _coverage(scored),
            *_statistics(standings),
            *map(latex, standings.notices),
            r"\par}",
        ]
    )


def _what_was_scored(config: RunConfig, scores: Scores, clips: int) -> str:
    seeds = Counter((prompt, model) for prompt, model, _ in scores.places).values()
    fewest, most = min(seeds, default=0), max(seeds, default=0)
    each = f"{fewest} to " * (fewest < most) + counted(most, "seed")
    protocol = ""
    if config.protocol in PROTOCOLS:
        name, _ = PROTOCOLS[config.protocol]
        protocol = f", an independent implementation of {name}{_cite([name])}"
    profile = f"its {latex(config.profile.rpartition('/')[2])} profile and " * bool(config.profile)
    return (
        f"We scored {counted(len(scores.models), 'model')} on "
        f"{counted(len(scores.prompts), 'prompt')}, with {each} for each model and prompt "
        f"({counted(clips, 'clip')}). We used {TOOLKIT} {latex(config.release)}"
        f"{_cite([TOOLKIT])}{protocol}, with {profile}the evaluation seed {config.seed}."
    )


def _how(tasks: dict[str, MetricInfo], metrics: list[str]) -> list[str]:
    """A sentence for each back end or judge."""
    by_means: dict[str, list[str]] = defaultdict(list)
    for name, info in tasks.items():
        task = _named(name) if name in metrics else f"the {_named(name)} step"
        by_means[_means(info)].append(f"{task} ({_method(info)})")
    return [f"For {_listed(names)}, we used {means}." for means, names in by_means.items()]


def _means(info: MetricInfo) -> str:
    """A metric's `judge` may be only that of its steps, which have a sentence of their own."""
    weights = _cite(dict.fromkeys(map(repository, info.weights)))
    if info.backend == "given":
        return "results that we supplied"
    if not ("judge" in info.options or info.backend == "judge"):
        return latex(info.backend) + weights
    facts = [f"served as {_listed(info.model_versions)}"] * bool(info.model_versions)
    facts += [say.format(info.options[o]) for o, say in _JUDGE_OPTIONS.items() if o in info.options]
    return latex(f"the judge {info.judge}" + f" ({'; '.join(facts)})" * bool(facts)) + weights


def _method(info: MetricInfo) -> str:
    if info.backend == "given":
        return "not computed"
    if info.tool and not info.method_sha256:  # release 0.1.0 stored no version
        return f"code {latex(info.code_sha256[:8])}"
    if info.method_version is None:
        return f"our own code, {latex(info.method[:8])}"
    return f"method version {info.method_version}"


def _coverage(scored: dict[str, MetricStanding]) -> str:
    least = {name: min(e.coverage or 0 for e in m.models.values()) for name, m in scored.items()}
    partial = [f"{latex(percent(s))} for {_named(name)}" for name, s in least.items() if s < 1]
    failed = sum(e.failed for metric in scored.values() for e in metric.models.values())
    errors = f" Scoring failed in {counted(failed, 'case')}, left out of the means." * bool(failed)
    if not partial:
        return "Every model has a score on every prompt to which a metric applies." * bool(scored)
    return (
        "Of the clips to which a metric applies, the least share with a score, over the models, "
        f"is {_listed(partial)}{', and it is full for the rest' * (len(partial) < len(least))}."
        + errors
    )


def _statistics(standings: Standings) -> list[str]:
    intervals = {
        "bounded": "a Bayesian bootstrap over prompts, which allows for an unseen extreme score",
        "t": "Student's $t$ over prompts",
    }
    metrics = standings.overall.metrics.values()
    return [
        "Scores run from 1 to 5, and are averaged over a prompt's seeds, then over prompts. "
        rf"The 95\% intervals come from {intervals[standings.test]}.",
        "We call a model better than another if a paired sign-flip test tells them apart and the "
        "interval of their difference excludes 0, both at the 5\\% level with Holm's correction "
        "over a metric's pairs. In ranks, a clip that a model withheld counts as 1."
        * any(metric.pairs for metric in metrics),
        PROVISIONAL * any(metric.provisional for metric in metrics),
    ]


def _sentence(opening: str, metrics: list[str]) -> str:
    return f"{opening} {_listed(map(_named, metrics))}." * bool(metrics)


def _named(task: str) -> str:
    names = {"lse_c": "LSE-C", "lse_d": "LSE-D", "vgif": "VGIF-Score"}
    return names.get(task) or latex(task.replace("_", " "))


def _cite(names: Iterable[str]) -> str:
    keys = ",".join(map(key_of, names))
    return rf"~\cite{{{keys}}}" * bool(keys)


def _listed(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def bibliography(config: RunConfig) -> str:
    software = {"howpublished": _plain(f"Software, release {config.release}")}
    entries = {TOOLKIT: software | {"year": _plain(config.started[:4])}}
    if config.protocol in PROTOCOLS:
        entries.update([PROTOCOLS[config.protocol]])
    for info in config.provenance.values():
        for path, file in info.weights.items():
            revision = f", revision {file.revision[:12]}" * bool(file.revision)
            weights = {"howpublished": _plain(f"Model weights{revision}")}
            entries.setdefault(repository(path), weights)
    written = {key_of(name): _entry(name, fields) for name, fields in entries.items()}
    note = "% Where an entry has no authors, they are not known here: add them from its source."
    return "".join([note, "\n", *written.values()])


def repository(path: str) -> str:
    """Of OWNER/REPO/FILE."""
    return "/".join(path.split("/")[:2])


def key_of(name: str) -> str:
    """BibTeX ignores case, and the protocol's name differs from ours by nothing else."""
    return (
        "multiref-compass-toolkit" if name == TOOLKIT else re.sub(r"[^a-z0-9]+", "-", name.lower())
    )


def _entry(name: str, known: dict[str, str]) -> str:
    fields = {"key": key_of(name), "title": f"{{{_plain(name)}}}"} | known
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items() if value)
    return f"\n@misc{{{key_of(name)},\n{lines}}}\n"


def _plain(text: str) -> str:
    """BibTeX counts even escaped braces, and reads only ASCII."""
    return latex(re.sub(r"[^ -z]", "?", text))
