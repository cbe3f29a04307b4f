"""Says what was found of each entity: in words, in figures and as a row of the evidence picture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any

from PIL import Image

from metric_tools.contract import Finding
from metric_tools.entity import evidence, rule
from metric_tools.entity.appearance import Box
from metric_tools.entity.matching import Account
from metric_tools.entity.subjects import Cast, Reference

POINTS = 4  # of the score, for the whole of the credit
LEAST_COST, MOST_FINDINGS = 0.01, 10
FLAGGED = 0.25  # share of a subject's sightings
CLAUSES = {
    "ruined": "the picture is blank or smeared, which hides {}",
    "unlike": "{} differs from its reference",
    "lost": "{} is not found",
    "lifeless": "{} has no motion of its own, like a photograph",
    "cloned": "{} is shown twice at once",
}

Span = Callable[[int], tuple[float, float]]  # a moment's start and end
Place = Callable[[Box], tuple[float, float, float, float]]


def stretches(costs: Sequence[tuple[int, float]], span: Span, what: str) -> list[Finding]:
    """One finding for each unbroken run of (moment, points) that cost something."""
    runs = (list(run) for is_cost, run in groupby(costs, lambda c: c[1] > 0) if is_cost)
    return [
        Finding(
            start=span(run[0][0])[0],
            end=span(run[-1][0])[1],
            what=what,
            cost=sum(cost for _, cost in run),
        )
        for run in runs
    ]


def of_account(account: Account, share: float, span: Span, place: Place) -> list[Finding]:
    """Their costs add up to what the entity's `share` of the score falls short."""
    name, credits, points = account.subject.name, account.credits, POINTS * share
    whole = {"start": span(account.moments[0])[0], "end": span(account.moments[-1])[1]}
    if not account.sightings and all(credit.intact for credit in credits.values()):
        return [Finding(**whole, what=f"{name} is never found", cost=points)]
    total, found = sum(credit.weight for credit in credits.values()), []
    losses = {moment: rule.losses(credit.factors) for moment, credit in credits.items()}
    for cause, clause in CLAUSES.items():
        costs = [
            (m, points * losses[m].get(cause, 0) * c.weight / total) for m, c in credits.items()
        ]
        for finding in stretches(costs, span, clause.format(name)):
            box = next(c.box for m, c in credits.items() if span(m)[0] >= finding.start)
            found.append(finding.model_copy(update={"box": place(box) if box else None}))
    rest = points * (1 - account.score) - sum(finding.cost for finding in found)
    how = "rarely seen" if account.presence < rule.FULL_PRESENCE else "not steady in its likeness"
    return [*found, Finding(**whole, what=f"{name} is {how}", cost=max(0, rest))]


def greatest(findings: Iterable[Finding]) -> list[Finding]:
    counted = (finding for finding in findings if finding.cost >= LEAST_COST)
    return sorted(counted, key=lambda finding: finding.cost, reverse=True)[:MOST_FINDINGS]


def item(account: Account) -> dict[str, Any]:
    """As a checklist item, on the scale of 1-5."""
    name, description = account.subject.name, account.subject.entity.description
    return {
        "question": f"{name}: {description}" if description else name,
        "score": rule.one_to_five(account.score),
        "reason": _in_words(account),
    }


def figures(account: Account) -> dict[str, Any]:
    seen = account.sightings.values()
    similarity = fmean(credit.similarity for credit in seen) if seen else None
    return account.subject.entity.model_dump() | {
        "inferred": account.subject.inferred,
        "score": account.score,
        "presence": account.presence,
        "similarity": similarity,
        "face_similarity": similarity if account.subject.faces else None,
        "life": fmean(credit.life for credit in seen) if seen else None,
        "consistency": rule.consistency(*account.series) if seen else None,
    }


def remarks(
    cast: Cast, accounts: Sequence[Account], pasted: Iterable[str], intact: float
) -> dict[str, str]:
    """The row's flags, each with its sentence."""

    def often(test: Callable[[Any], bool]) -> list[str]:
        shares = ((a, fmean(map(test, a.sightings.values()))) for a in accounts if a.sightings)
        return [account.subject.name for account, share in shares if share >= FLAGGED]

    said = {}
    if copies := [*often(lambda credit: credit.life < 1 / 2 <= credit.likeness), *pasted]:
        said["copied_reference"] = f"A lifeless picture of {', '.join(copies)} earns nothing."
    if intact <= 1 - FLAGGED / 2:
        said["ruined_frames"] = f"{1 - intact:.0%} of the clip is blank or smeared, and counts 0."
    if cloned := often(lambda credit: credit.is_cloned):
        said["duplicated_subject"] = f"Shown twice at once: {', '.join(cloned)}."
    if cast.unusable:
        said["unusable_reference"] = f"Left out as unusable: {cast.unusable}."
    if cast.doubts:
        said["doubtful_role"] = f"Doubtful roles: {cast.doubts}. Give them in reference_json_path."
    return said


def evidence_row(
    account: Account,
    references: Mapping[str, Reference],
    thumbnails: Sequence[Image.Image],
    size: tuple[int, int],
) -> evidence.Row:
    subject, seen = account.subject, account.sightings
    shown = [small for name in subject.entity.references for small in references[name].thumbnails]
    best = max(seen, key=lambda moment: seen[moment].similarity, default=None)
    if best is None or (box := seen[best].box) is None:
        return evidence.Row(subject.name, shown, None)
    caption = f"{subject.name}: best match {seen[best].likeness:.2f}, score {account.score:.2f}"
    return evidence.Row(caption, shown, evidence.boxed(thumbnails[best], box.shares(size)))


def _in_words(account: Account) -> str:
    subject, seen = account.subject, account.sightings.values()
    part = "face" if subject.faces else "head" if subject.heads else ""
    if not seen:
        return f"Never found{f' with a visible {part}' if part else ''}, so it counts 0."
    basis = part or "body alone"
    if subject.heads or (subject.faces and subject.faces.gauge.body_weight):
        basis += " and body"
    lost = len(account.credits) - len(seen)
    return (
        f"Likeness {fmean(credit.likeness for credit in seen):.2f}"
        f"{f' by {basis}' if subject.entity.role == 'human' else ''} "
        f"in {len(seen)} of {len(account.moments)} frames, "
        f"{f'lost in {lost} that still count, ' if lost else ''}"
        f"life {fmean(credit.life for credit in seen):.2f}, "
        f"consistency {rule.consistency(*account.series):.2f}"
        f"{'; scaled down for being rarely seen' if account.presence < rule.FULL_PRESENCE else ''}."
    )
