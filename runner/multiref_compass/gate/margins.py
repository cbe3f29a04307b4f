"""`--margin`: the drop in a mean score that is accepted, for all metrics or for each."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.reading import did_you_mean
from multiref_compass.stats.intervals import check_margin

# A number; texts such as "0.2" and "visual_quality=0.1"; or numbers by metric, None being the rest.
GivenMargins = (
    float | str | Iterable[float | str] | Mapping[str, float] | Mapping[str | None, float]
)


@dataclass(frozen=True)
class Margins:
    by_metric: dict[str | None, float]  # None: every other metric

    @classmethod
    def parse(cls, given: GivenMargins) -> Self:
        """Of two values for one metric, the last counts."""
        if isinstance(given, Mapping):
            return cls({name: _number(value) for name, value in given.items()})
        items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        parts = [part.rpartition("=") for item in items for part in _split(str(item))]
        return cls({name.strip() if sign else None: _number(value) for name, sign, value in parts})

    def check(self, known: Collection[str], gated: Iterable[str]) -> None:
        for name in self.by_metric:
            if name is not None and name not in known:
                raise InputError(
                    f"--margin names {name!r}{did_you_mean(name, known)}, which is no metric of "
                    f"the run; it has {', '.join(known)}"
                )
        if lacking := [name for name in gated if self.get(name) is None]:
            raise InputError(
                f"there is no margin for {', '.join(lacking)}; add --margin NUMBER for all other "
                "metrics, or choose the metrics with --metrics"
            )

    def get(self, metric: str) -> float | None:
        return self.by_metric.get(metric, self.by_metric.get(None))

    def __getitem__(self, metric: str) -> float:
        return self.by_metric[metric if metric in self.by_metric else None]


def _split(text: str) -> list[str]:
    """At commas, but only before a metric's name: "0,2" is a decimal comma, not two margins."""
    return re.split(r",(?=[^,]*=)", text)


def _number(value: object) -> float:
    try:
        margin = float(str(value))
    except ValueError:
        raise InputError(
            f"--margin: {value!r} is not a number; write 0.2, or METRIC=0.2 for one metric"
        ) from None
    check_margin(margin)
    return margin
