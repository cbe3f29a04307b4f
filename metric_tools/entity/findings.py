"""Says what was found of each entity: in words, in figures and as a row of the evidence picture."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import Any

from PIL import Image

from metric_tools.contract import POINTS, Finding, costliest
from metric_tools.entity import evidence, rule
from metric_tools.entity.appearance import Box
from metric_tools.entity.matching import Account
from metric_tools.entity.subjects import Cast, Reference

LEAST_COST = 0.01
FLAGGED = 0.25  # share of a subject's sightings
SUDDEN = 0.4  # of a moment's credit
CLAUSES = {
    "ruined": "the picture is blank or smeared, which hides {}",
    "unlike": "{} differs from its reference",
    "lost": "{} is not found",
    "lifeless": "{} has no motion of its own, like a photograph",
    "cloned": "{} is shown twice at once",
    "cloned elsewhere": "{} may have a hidden clone, as one is seen at another time",
    "pasted": "a large photograph is pasted in beside {}",
    "covered": "a patch covers the face of a figure, which may be a clone of {}",
}

Onset = Callable[[int, Box | None], float]  # of a moment, in seconds; or the end, after the last
Place = Callable[[Box], tuple[float, float, float, float]]


def runs(losses: Mapping[int, float]) -> list[list[int]]:
    """The stretches of moments that lose something. A sudden change starts a new one."""
    found: list[list[int]] = []
    before = 0.0
    for moment, loss in losses.items():
        if loss > 0:
            if not before or abs(loss - before) > SUDDEN:
                found.append([])
            found[-1].append(moment)
        before = loss
    return found


def of_account(account: Account, share: float, onset: Onset, place: Place) -> list[Finding]:
    """Their costs add up to what the entity's `share` of the score falls short."""
    name, credits, points = account.subject.name, account.credits, POINTS * share
    whole = partial(Finding, start=0, end=onset(sys.maxsize, None))
    if not account.sightings and all(credit.intact for credit in credits.values()):
        return [whole(what=f"{name} is never found", cost=points)]
    total, found = sum(credit.weight for credit in credits.values()), []
    losses = {moment: rule.losses(credit.factors) for moment, credit in credits.items()}
    following = dict(pairwise([*account.moments, sys.maxsize]))
    for cause, clause in CLAUSES.items():
        for run in runs({m: losses.get(m, {}).get(cause, 0) for m in account.moments}):
            first, last = credits[run[0]].box, credits[run[-1]].box
            finding = Finding(
                start=0 if run[0] == account.moments[0] else onset(run[0], first),
                end=onset(following[run[-1]], last),
                what=clause.format(name),
                cost=points * sum(losses[m][cause] * credits[m].weight for m in run) / total,
                box=place(first) if first else None,
            )
            found.append(finding)
    rest = points * (1 - account.score) - sum(finding.cost for finding in found)
    how = "rarely seen" if account.presence < rule.FULL_PRESENCE else "not steady in its likeness"
    return [*found, whole(what=f"{name} is {how}", cost=max(0, rest))]


def greatest(findings: Iterable[Finding]) -> list[Finding]:
    return costliest(findings, LEAST_COST)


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

    def doubled(*causes: str) -> list[str]:
        return often(lambda credit: credit.double.cause in causes and credit.double.share >= 1 / 2)

    said = {}
    if copies := [*often(lambda credit: credit.life < 1 / 2 <= credit.likeness), *pasted]:
        said["copied_reference"] = f"A lifeless picture of {', '.join(copies)} earns nothing."
    elif beside := doubled("pasted"):
        said["copied_reference"] = f"A large photograph is pasted in beside {', '.join(beside)}."
    if intact <= 1 - FLAGGED / 2:
        said["ruined_frames"] = f"{1 - intact:.0%} of the clip is blank or smeared, and counts 0."
    if cloned := doubled("cloned", "cloned elsewhere"):
        said["duplicated_subject"] = f"Shown twice at once: {', '.join(cloned)}."
    elif covered := doubled("covered"):
        said["duplicated_subject"] = f"A patch may hide a clone of {', '.join(covered)}."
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
