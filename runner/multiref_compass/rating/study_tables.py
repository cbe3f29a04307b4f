"""The user study as Markdown, and as a table for a paper."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.errors import InputError, counted
from multiref_compass.leaderboard.markup import (
    NOTHING,
    bounds,
    figure,
    markdown,
    markdown_table,
    title,
)
from multiref_compass.leaderboard.paper import tex
from multiref_compass.leaderboard.paper.choice import display_names
from multiref_compass.rating.agreement import Agreement
from multiref_compass.rating.user_study import Figure, Verdicts

_UNNAMED = "overall"  # the question of a table that names none


def study_markdown(agreement: Agreement) -> list[str]:
    if not agreement.study:
        return []
    kinds = [kind for kind in _columns(None) if _has(agreement, kind)]
    header = ["Question", "Model", *(h for kind in kinds for h in (kind, "95% interval"))]
    rows = [
        [markdown(name or _UNNAMED), markdown(model), *_cells(found, kinds, model)]
        for name, found in agreement.study.items()
        for model in _models([found])
    ]
    notes = " ".join(_notes(agreement))
    return ["## User study", markdown_table(header, rows, text={0, 1}), markdown(notes)]


def write_table(
    agreement: Agreement, output: Path, models: Sequence[str], *, overwrite: bool
) -> None:
    """`models` are the rows to show, each as MODEL or MODEL=NAME. They change no figure."""
    if not agreement.study:
        raise InputError("--output writes a user study's table, and these labels hold no answers")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists; add --overwrite, or choose another --output")
    names = display_names(models, _models(list(agreement.study.values())))
    columns = [
        tex.Column(name or _UNNAMED, tex.heading(kind), [_tex_cell(own.get(m)) for m in names])
        for name, found in agreement.study.items()
        for kind, own in _columns(found).items()
        if own
    ]
    asked = (f"{title(name)}: {text}" for name, text in agreement.questions.items())
    notes = tex.sentences(map(tex.latex, [*asked, *_notes(agreement)]))
    caption = r"User study, with the ends of each figure's 95\% interval."
    labels = list(map(tex.latex, names.values()))
    write_text(output, tex.tex_file(tex.floats("Model", labels, columns, caption, notes)))


def _columns(found: Verdicts | None) -> dict[str, Mapping[str, Figure]]:
    figures = (found.win_rates, found.strengths, found.ratings) if found else ({}, {}, {})
    return dict(zip(("Win rate", "Strength", "Mean rating"), figures, strict=True))


def _has(agreement: Agreement, kind: str) -> bool:
    return any(_columns(found)[kind] for found in agreement.study.values())


def _models(study: Sequence[Verdicts]) -> list[str]:
    """The best on the first question comes first."""
    columns = (own for found in study for own in (found.strengths, found.win_rates, found.ratings))
    ranked = (model for own in columns for model in sorted(own, key=lambda m: (-own[m].value, m)))
    return list(dict.fromkeys(ranked))


def _cells(found: Verdicts, kinds: list[str], model: str) -> Iterator[str]:
    for kind in kinds:
        own = _columns(found)[kind].get(model)
        yield from (figure(own.value, 3), bounds(own.interval, 3)) if own else (NOTHING, NOTHING)


def _tex_cell(own: Figure | None) -> str:
    return tex.with_interval(f"{own.value:z.2f}", own.interval) if own else tex.NO_FIGURE


def _notes(agreement: Agreement) -> Iterator[str]:
    for name, found in agreement.study.items():
        counts = f"{counted(found.answers, 'answer')} on {counted(found.prompts, 'prompt')}"
        by = f", by {counted(found.raters, 'rater')}" if found.raters else ""
        yield f"{title(name or _UNNAMED)} has {counts}{by}."
        if found.is_smoothed:
            yield "There, some models never lost to the rest, so each pair was given one more tie."
        if found.win_rates and not found.strengths:
            yield "There, some models never met the rest, so there are no strengths."
    if _has(agreement, "Win rate"):
        yield "A win rate counts a tie as half a win, and each prompt alike."
    if _has(agreement, "Strength"):
        yield "Strength is Bradley-Terry's, in log odds with a mean of 0; a lead of 1 wins 73%."
    yield "The intervals are over prompts, for these raters."
