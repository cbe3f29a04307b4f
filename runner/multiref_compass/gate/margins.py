"""`--margin` and `--floor`: a number for all metrics, or one for each."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.errors import InputError
from multiref_compass.files.sheets.reading import did_you_mean
from multiref_compass.stats.intervals import check_margin

# A number; texts such as "0.2" and "visual_quality=0.1"; or numbers by metric, None being the rest.
GivenMargins = (
    float | str | Iterable[float | str] | Mapping[str, float] | Mapping[str | None, float]
)


@dataclass(frozen=True)
class _ByMetric:
    flag: ClassVar[str]
    example: ClassVar[float]

    by_metric: dict[str | None, float] = field(default_factory=dict)  # None: every other metric

    @classmethod
    def parse(cls, given: GivenMargins) -> Self:
        """Of two values for one metric, the last counts."""
        if isinstance(given, Mapping):
            return cls({name: cls._number(value) for name, value in given.items()})
        items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        parts = [part.rpartition("=") for item in items for part in _split(str(item))]
        return cls({name.strip() if sign else None: cls._number(n) for name, sign, n in parts})

    @property
    def named(self) -> list[str]:
        return [name for name in self.by_metric if name is not None]

    def check_names(self, known: Collection[str]) -> None:
        for name in self.named:
            if name not in known:
                raise InputError(
                    f"{self.flag} names {name!r}{did_you_mean(name, known)}, which is no metric of "
                    f"the run; it has {', '.join(known)}"
                )

    def get(self, metric: str) -> float | None:
        return self.by_metric.get(metric, self.by_metric.get(None))

    def __getitem__(self, metric: str) -> float:
        return self.by_metric[metric if metric in self.by_metric else None]

    @classmethod
    def _number(cls, value: object) -> float:
        try:
            return float(str(value))
        except ValueError:
            raise InputError(
                f"{cls.flag}: {value!r} is not a number; write {cls.example}, or "
                f"METRIC={cls.example} for one metric"
            ) from None


class Margins(_ByMetric):
    """The drop in a mean score that is accepted."""

    flag, example = "--margin", 0.2

    def check(self, known: Collection[str], gated: Iterable[str]) -> None:
        self.check_names(known)
        if lacking := [name for name in gated if self.get(name) is None]:
            raise InputError(
                f"there is no margin for {', '.join(lacking)}; add --margin NUMBER for all other "
                "metrics, or choose the metrics with --metrics"
            )

    @classmethod
    def _number(cls, value: object) -> float:
        check_margin(margin := super()._number(value))
        return margin


class Floors(_ByMetric):
    """The score that no clip may be under."""

    flag, example = "--floor", 2

    @classmethod
    def _number(cls, value: object) -> float:
        if not LOWEST_SCORE < (floor := super()._number(value)) <= HIGHEST_SCORE:
            raise InputError("--floor is on the 1-5 scale: give more than 1 and at most 5")
        return floor


def _split(text: str) -> list[str]:
    """At commas, but only before a metric's name: "0,2" is a decimal comma, not two margins."""
    return re.split(r",(?=[^,]*=)", text)
