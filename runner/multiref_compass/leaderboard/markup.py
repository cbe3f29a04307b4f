"""Makes names and figures into cells. A name may be hostile: it must stay text in any format."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.leaderboard.standings import Estimate
from multiref_compass.stats.intervals import DECIMALS, Interval

NOTHING = "-"
ESTIMATE_COLUMNS = ("ci_low", "ci_high", "coverage", "rank")

# An underscore inside a word is no emphasis, so metric names stay readable as they are. Breaking
# "://", "www." and "@" keeps a name from becoming a link.
_MARKDOWN_SPECIAL = re.compile(
    r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )"
)
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def one_line(text: str) -> str:
    """Line breaks, terminal escapes and direction overrides become spaces."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text)).translate(_HTML)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]], text: set[int]) -> str:
    """The cells are Markdown already. The columns in `text` align left, the others right."""
    rule = ["---" if column in text else "---:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, rule, *rows])


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def title(name: str) -> str:
    return name.replace("_", " ").title()


def source(info: MetricInfo) -> str:
    """The back end and judge behind a metric, as plain text."""
    backend = info.backend or "no back end"
    judge = f"judge {info.judge}" if info.judge else ""
    return judge if backend == "judge" else ", ".join(filter(None, [backend, judge]))


def figure(value: float | None, decimals: int) -> str:
    return NOTHING if value is None else f"{value:z.{decimals}f}"


def stored(value: float | None) -> Decimal | None:
    """A CSV cell with fixed decimals. It is no `str`, so a minus sign is not neutralised."""
    return None if value is None else Decimal(f"{value:z.{DECIMALS}f}")


def bounds(interval: Interval | None, decimals: int) -> str:
    if interval is None:
        return NOTHING
    return f"{figure(interval.low, decimals)} to {figure(interval.high, decimals)}"


def percent(share: float | None) -> str:
    """Rounds down, so that only full coverage reads 100%."""
    return NOTHING if share is None else f"{int(share * 100 + 1e-9)}%"


def rate(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.1%}"


def estimate_cells(estimate: Estimate) -> list[object]:
    """The CSV cells under ESTIMATE_COLUMNS."""
    interval = estimate.interval
    low, high = (interval.low, interval.high) if interval else (None, None)
    return [stored(low), stored(high), stored(estimate.coverage), estimate.rank]


def raw_note(info: MetricInfo) -> str:
    """How to read a companion's raw mean; empty for other metrics."""
    direction = f"{info.raw_better} is better" if info.raw_better else ""
    return ", ".join(filter(None, ["pooled" * bool(info.raw_pooled), direction]))
