"""Where a run's clips fail: questions pooled by type, depth, position and domain."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple, get_args

from metric_tools.protocols.vgif.entry import NodeType
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.folder import Run
from multiref_compass.runs.record import Record

DEEPEST = 8  # deeper questions share its bucket
POSITION_BINS = 10
ALL = "(all)"
UNPLACED = "unplaced"
NO_DOMAIN = "(none)"
VIEWS = ("all", "type", "depth", "position", "macro_domain", "micro_domain")

Figures = tuple[float | None, ...]  # VGIF, objective, subjective; a run of one half has only that

_OPENER = re.compile(
    r"(?:is there an?|are there|(?:is|does) a"
    r"|(?:is|does|are|do|was|were|can|will|should|has|have) the) "
)
_ENDINGS = (  # the first that fits is cut
    *("shown in the scene", "visible in the scene", "present in the scene", "displayed"),
    *("visible", "shown", "present in the video", "depicted", "observed", "in the scene"),
    *("in the video", "seen"),
)


class Bucket(NamedTuple):
    view: str
    name: str


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    matched: int = 0  # answered as expected, whether blocked or not
    # Each clip's scores, by model and prompt, where the bucket holds whole clips.
    scores: dict[tuple[str, str], list[Figures]] = field(default_factory=lambda: defaultdict(list))

    @property
    def clips(self) -> int:
        return sum(map(len, self.scores.values()))

    @property
    def questions(self) -> int:
        return self.statuses.total()

    @property
    def passed(self) -> int:
        return self.statuses["passed"]

    @property
    def means(self) -> Figures:
        """Seeds are averaged first. Empty without clips."""
        return _means(map(_means, self.scores.values()))


# By bucket, in order, and then by model. The model None is all of them together.
Diagnostics = dict[Bucket, dict[str | None, Tally]]


def diagnose(run: Run) -> Diagnostics:
    """Only scored clips count, so no bucket is empty."""
    tallies: Diagnostics = defaultdict(lambda: defaultdict(Tally))
    for sample, record in scored_clips(run):
        halves = record.details.get("objective"), record.details.get("subjective")
        scores = None if None in halves else record.raw_score, *halves
        items = record.details.get("items", [])
        of_clip = [
            Bucket("all", ALL),
            Bucket("macro_domain", sample.board or NO_DOMAIN),
            Bucket("micro_domain", sample.extra["micro_domain"] or NO_DOMAIN),
        ]
        for model in (None, sample.model_name):
            for bucket in of_clip:
                tallies[bucket][model].scores[sample.model_name, sample.sample_id].append(scores)
            for item, asked in zip(items, sample.extra["questions"], strict=True):
                for bucket in [*of_clip, *_buckets(item, sample.prompt)]:
                    tallies[bucket][model].statuses[item["status"]] += 1
                    tallies[bucket][model].matched += item["answer"] == asked["expected_answer"]
    return {bucket: dict(tallies[bucket]) for bucket in sorted(tallies, key=_order)}


def scored_clips(run: Run) -> Iterator[tuple[Sample, Record]]:
    clips = zip(run.samples(), run.records(), strict=True)
    return ((sample, record) for sample, record in clips if record.status == "scored")


def _means(rows: Iterable[Figures]) -> Figures:
    return tuple(None if None in column else fmean(column) for column in zip(*rows, strict=True))


def _buckets(item: dict[str, Any], prompt: str) -> list[Bucket]:
    share, place = position(item["question"], prompt), UNPLACED
    if share is not None:
        tenth = min(int(share * POSITION_BINS), POSITION_BINS - 1)
        place = f"{tenth / POSITION_BINS:.1f} to {(tenth + 1) / POSITION_BINS:.1f}"
    depth = str(item["depth"]) if item["depth"] < DEEPEST else f"{DEEPEST}+"
    return [Bucket("type", item["type"]), Bucket("depth", depth), Bucket("position", place)]


def _order(bucket: Bucket) -> tuple[int, int, str]:
    rank = get_args(NodeType).index(bucket.name) if bucket.view == "type" else 0
    return VIEWS.index(bucket.view), rank, bucket.name


@lru_cache(maxsize=2**14)  # each model has the same questions
def position(question: str, prompt: str) -> float | None:
    """The share of the prompt's words before the question's subject, by the protocol's match."""
    prompt = prompt.lower()
    phrase = _longest_shared(_subject(question), prompt)
    return len(prompt[: prompt.index(phrase)].split()) / len(prompt.split()) if phrase else None


def _subject(question: str) -> str:
    text = question.lower().strip().rstrip("?").strip()
    if opener := _OPENER.match(text):
        text = text[opener.end() :]
    ending = next((ending for ending in _ENDINGS if text.endswith(f" {ending}")), "")
    return text.removesuffix(ending).strip()


def _longest_shared(subject: str, prompt: str) -> str:
    """All of it, or else its longest run of two or more words; the earliest on a tie."""
    if subject in prompt:
        return subject
    words, longest = subject.split(), ""
    for start in range(len(words)):
        for end in range(start + 2, len(words) + 1):
            run = " ".join(words[start:end])
            if run not in prompt:
                break
            longest = max(longest, run, key=len)
    return longest
