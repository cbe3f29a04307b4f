"""How well raters agree with each other: Krippendorff's alpha, on an interval scale."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean

from multiref_compass.rating.label_files import Label


@dataclass(frozen=True)
class Reliability:
    is_choice: bool  # of preferences, not ratings
    raters: int | None  # None if a table does not name them
    items: int  # clips or pairs with two or more answers
    alpha: float | None  # None if all answers are the same


def reliabilities(labels: list[Label]) -> list[Reliability]:
    """Of the ratings and of the preferences, where some item was answered twice."""
    kinds = ([label for label in labels if label.is_choice == kind] for kind in (False, True))
    return [found for found in map(_reliability, kinds) if found]


def _reliability(labels: Iterable[Label]) -> Reliability | None:
    answers: dict[Hashable, dict[Hashable, list[float]]] = defaultdict(lambda: defaultdict(list))
    is_choice = False
    for number, label in enumerate(labels):
        is_choice = label.is_choice
        answers[label.rows][label.rater or number].append(label.value)
        if is_choice:  # both ways round, since neither side is the first by nature
            answers[label.rows[::-1]][label.rater or number].append(-label.value)
    shared = [by_rater for by_rater in answers.values() if len(by_rater) > 1]
    if not shared:
        return None
    data = [
        (rater, item, fmean(own))
        for item, by_rater in enumerate(shared)
        for rater, own in by_rater.items()
    ]
    raters = {rater for rater, _, _ in data}
    named = all(isinstance(rater, str) for rater in raters)
    items = len(shared) // (2 if is_choice else 1)
    return Reliability(is_choice, len(raters) if named else None, items, _alpha(data))


def _alpha(data: list[tuple[Hashable, int, float]]) -> float | None:
    from nltk.metrics import AnnotationTask, interval_distance  # slow to import

    if len({value for _, _, value in data}) == 1:
        return None
    return float(AnnotationTask(data, interval_distance).alpha())
