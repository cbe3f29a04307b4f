"""The Markdown that `agreement` prints."""

from multiref_compass.leaderboard.markup import (
    NOTHING,
    bounds,
    document,
    figure,
    markdown,
    markdown_table,
    source,
)
from multiref_compass.leaderboard.standings import T_INTERVALS
from multiref_compass.rating.agreement import Agreement
from multiref_compass.rating.study_tables import study_markdown
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.stats.correction import ADVISED_PROMPTS, FEWEST_PROMPTS, Correction, Estimated


def agreement_markdown(agreement: Agreement) -> str:
    blocks = [*_with_the_metrics(agreement), *map(markdown, agreement.caveats)]
    blocks += [*_between_raters(agreement), *study_markdown(agreement)]
    return document([*blocks, *_corrected(agreement)])


def _with_the_metrics(agreement: Agreement) -> list[str]:
    header = [
        *("Metric", "Clips", "Spearman", "95% interval"),
        *("Pairs", "Tied", "Pairwise accuracy", "95% interval", "Scored by", "Against"),
    ]
    rows = [
        [
            markdown(name) + " †" * metric.info.indicative,
            metric.clips or NOTHING,
            *(figure(metric.correlation, 3), bounds(metric.correlation_interval, 3)),
            *(metric.pairs, metric.tied_pairs),
            *(figure(metric.accuracy, 3), bounds(metric.accuracy_interval, 3)),
            markdown(source(metric.info)),
            markdown(source(metric.other)) if metric.other else "labels",
        ]
        for name, metric in agreement.metrics.items()
    ]
    asked = [markdown(f"Asked on {name}: {text}") for name, text in agreement.questions.items()]
    if not rows:
        return [*asked, "No question is named after a metric of the run, so no metric is checked."]
    return [
        "## Agreement",
        *asked,
        markdown_table(header, rows, text={0, 8, 9}),
        "A pair is two models on one prompt, labelled as unequal. One that the metric ties "
        "counts as half right, so chance is 0.5.",
        f"† {INDICATIVE}" * any(metric.info.indicative for metric in agreement.metrics.values()),
    ]


def _between_raters(agreement: Agreement) -> list[str]:
    header = ["Metric", "Labels", "Raters", "Answered twice or more", "Krippendorff's alpha"]
    rows = [
        [
            *(markdown(name), "preferences" if found.is_choice else "ratings"),
            *(found.raters or NOTHING, found.items, figure(found.alpha, 3)),
        ]
        for name, kinds in agreement.raters.items()
        for found in kinds
    ]
    note = "Alpha is 1 if raters always agree, and 0 if they agree no more than by chance."
    return ["## Between raters", markdown_table(header, rows, text={0, 1}), note] if rows else []


def _corrected(agreement: Agreement) -> list[str]:
    if not agreement.metrics:
        return []
    if agreement.scale is None:
        is_rated = any(metric.clips and not metric.other for metric in agreement.metrics.values())
        advice = "If the rated prompts were drawn at random, `--scale LOW HIGH` corrects the means."
        return [advice * is_rated]
    found = [(name, one) for name, own in agreement.corrections.items() for one in own]
    heading = "## Means corrected by people"
    need = f"It takes {FEWEST_PROMPTS} rated prompts, and better {ADVISED_PROMPTS}"
    if not agreement.corrects:
        most = max((one.rated for _, one in found), default=0)
        counts = [f"{x.unjudged} of {x.models[0]}" for _, x in found if len(x.models) == 1]
        return [
            heading,
            f"No mean is corrected. {need}; no model has more than {most}.",
            markdown(f"Cannot judge: {', '.join(counts)}.") * any(x.unjudged for _, x in found),
        ]
    header = ["Metric", "Model", "Prompts", "Rated", "Mean score"]
    header += ["Labels alone", "95% interval", "Corrected", "95% interval"]
    has_gaps = any(one.unjudged for _, one in found)
    header += ["Cannot judge"] * has_gaps
    rows = ([*_row(name, one), *[one.unjudged] * has_gaps] for name, one in found)
    low, high = agreement.scale
    return [
        heading,
        markdown_table(header, rows, text={0, 1}),
        f"The corrected figure estimates what people would have given, on their scale of {low:g} "
        f"to {high:g}, over the prompts in its row: those with a score that the rated ones were "
        "drawn from. It changes no rank. Each interval holds by itself, and is not widened for "
        "the number of pairs.",
        "Where raters could not judge a clip, the figure is of the others, and only its interval "
        "allows for any rating of that clip." * has_gaps,
        f"{need}." * any(one.rated < ADVISED_PROMPTS for _, one in found),
        markdown(T_INTERVALS) * (agreement.test == "t"),
    ]


def _row(metric: str, one: Correction) -> list[object]:
    models = " minus ".join(map(markdown, one.models))
    figures = [figure(one.score, 3), *_cells(one.labels_alone), *_cells(one.corrected)]
    return [markdown(metric), models, one.prompts, one.rated, *figures]


def _cells(found: Estimated | None) -> list[str]:
    return [figure(found.value, 3), bounds(found.interval, 3)] if found else [NOTHING] * 2
