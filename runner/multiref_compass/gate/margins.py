"""`--margin` and `--floor`: a number for all metrics, or one for each."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.errors import InputError, did_you_mean
from multiref_compass.stats.intervals import check_margin

# A number; texts such as "0.2" and "visual_quality=0.1"; or numbers by metric, None being the rest.
GivenMargins = (
    float | str | Iterable[float | str] | Mapping[str, float] | Mapping[str | None, float]
)


class ByMetric(dict[str | None, float]):
    """The key None stands for every other metric."""

    def __init__(self, flag: str, given: GivenMargins, example: float) -> None:
        """Of two values for one metric, the last counts."""
        self.flag = flag
        for name, value in given.items() if isinstance(given, Mapping) else _pairs(given):
            try:
                self[name] = float(str(value))
            except ValueError:
                cure = f"write {example}, or METRIC={example} for one metric"
                raise InputError(f"{flag}: {value!r} is not a number; {cure}") from None

    @property
    def named(self) -> list[str]:
        return [name for name in self if name is not None]

    def of(self, metric: str) -> float | None:
        return self.get(metric, self.get(None))

    def check_names(self, known: Collection[str]) -> None:
        for name in self.named:
            if name not in known:
                raise InputError(
                    f"{self.flag} names {name!r}{did_you_mean(name, known)}, which is no metric of "
                    f"the run; it has {', '.join(known)}"
                )


def read_margins(given: GivenMargins) -> ByMetric:
    """The drop in a mean score that is accepted."""
    margins = ByMetric("--margin", given, example=0.2)
    for margin in margins.values():
        check_margin(margin)
    return margins


def read_floors(given: GivenMargins) -> ByMetric:
    """The score that no clip may be under."""
    floors = ByMetric("--floor", given, example=2)
    if not all(LOWEST_SCORE < floor <= HIGHEST_SCORE for floor in floors.values()):
        raise InputError("--floor is on the 1-5 scale: give more than 1 and at most 5")
    return floors


def margins_of(margins: ByMetric, gated: Collection[str]) -> dict[str, float]:
    found = {name: margin for name in gated if (margin := margins.of(name)) is not None}
    if lacking := [name for name in gated if name not in found]:
        raise InputError(
            f"there is no margin for {', '.join(lacking)}; add --margin NUMBER for all other "
            "metrics, or choose the metrics with --metrics"
        )
    return found


def _pairs(given: float | str | Iterable[float | str]) -> Iterator[tuple[str | None, str]]:
    for item in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        # At commas, but only before a metric's name: "0,2" is a decimal comma, not two margins.
        for part in re.split(r",(?=[^,]*=)", str(item)):
            name, sign, number = part.rpartition("=")
            yield name.strip() if sign else None, number
