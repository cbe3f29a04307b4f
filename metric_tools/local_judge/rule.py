"""How a closed question is put to a local model, and how probabilities become an answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from metric_tools.judging.provider import Answer, Question
from metric_tools.protocols.multiref.rule import points

SURE = 2 / 3  # below this probability, the likeliest reply is doubtful
YES_OR_NO = ("Yes", "yes", "No", "no")
OPPOSITES = [("no", "yes"), ("gone", "present")]  # answers that mean no and yes

_POLAR = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can)\b", re.IGNORECASE)
_REMARKS = re.compile(r'(?<=\?) [A-Z][^?"]*$')  # what follows the question mark


@dataclass(frozen=True)
class YesOrNo:
    """The probability of yes picks one of the levels, which share its range equally."""

    text: str
    levels: Sequence[str]  # from the worst to the best
    labels: Sequence[str] = YES_OR_NO

    def answer(self, probabilities: Sequence[float]) -> Answer:
        yes = probabilities[0] + probabilities[1]
        level = self.levels[min(int(yes * len(self.levels)), len(self.levels) - 1)]
        return Answer(
            reason=f"the model gives yes a probability of {yes:.2f}, read as {level}",
            answer=level,
            doubtful=max(yes, 1 - yes) < SURE,
            # Between more than two levels, the model has given no probability to any one.
            probability=round(max(yes, 1 - yes), 4) if len(self.levels) == 2 else None,
        )


@dataclass(frozen=True)
class Lettered:
    """The likeliest letter picks one of the choices."""

    text: str
    choices: Sequence[str]

    @property
    def labels(self) -> Sequence[str]:
        return ascii_uppercase[: len(self.choices)]

    def answer(self, probabilities: Sequence[float]) -> Answer:
        ranked = sorted(zip(self.choices, probabilities, strict=True), key=lambda pair: -pair[1])
        choice, probability = ranked[0]
        return Answer(
            reason="the model's probabilities: " + ", ".join(f"{c} {p:.2f}" for c, p in ranked),
            answer=choice,
            doubtful=probability < SURE,
            probability=round(probability, 4),
        )


def posed(question: Question, *, small: bool) -> YesOrNo | Lettered:
    """A small model picks among lettered levels almost blindly, but can tell yes from no."""
    text, choices = question.text, question.choices
    opposites = _opposites(choices)
    if opposites and len(choices) == 2:
        return YesOrNo(f"{text}\nAnswer yes or no.", opposites)
    if small and (levels := _levels(choices) or opposites):
        text = _REMARKS.sub("", text)
        if not _POLAR.match(text):
            text += f'\nIs the answer "{choices[levels[-1]]}"?'
        return YesOrNo(f"{text}\nAnswer yes or no.", levels)
    lines = [
        f"{letter}. {meaning or choice}"
        for letter, (choice, meaning) in zip(ascii_uppercase, choices.items(), strict=False)
    ]
    return Lettered("\n".join([text, *lines, "Answer with the letter."]), list(choices))


def _opposites(choices: Mapping[str, str]) -> list[str]:
    spelled = {choice.casefold(): choice for choice in choices}
    pairs = ([spelled[no], spelled[yes]] for no, yes in OPPOSITES if {no, yes} <= spelled.keys())
    return next(pairs, [])


def _levels(choices: Mapping[str, str]) -> list[str]:
    """The first answer for each number of points; none unless they make a scale."""
    by_points: dict[int, str] = {}
    for choice in choices:
        if (worth := points(choice)) is not None:
            by_points.setdefault(worth, choice)
    return [by_points[worth] for worth in sorted(by_points)] if len(by_points) > 1 else []
