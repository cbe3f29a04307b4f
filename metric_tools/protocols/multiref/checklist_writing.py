"""Has a judge turn a prompt into its checklist, in one call."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from pydantic import BaseModel

from metric_tools.contract import NonBlank, Sample
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.multiref import dialogue
from metric_tools.protocols.multiref.checklist import (
    Checklist,
    SpokenLine,
    TemporalItem,
    VisualItem,
)

ChecklistMaker = Callable[[Judge, Sample], Checklist]
Entry = TypeVar("Entry")

_SPEECH = re.compile(
    r"\b(?:say(?:s|ing)?|said|speak(?:s|ing)?|spoken|speech|dialogue|narrat\w+)\b", re.IGNORECASE
)
_SOUND = re.compile(
    r"\b(?:music\w*|melod\w+|songs?|ambien\w+|noises?|effects?|sounds?|silen\w+)\b", re.IGNORECASE
)
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")


# Unlike in a checklist that a user edits, a list that is left out is a fault.
class _Written(BaseModel):
    visual: list[VisualItem]
    audio: list[NonBlank]
    speech: list[SpokenLine]
    temporal: list[TemporalItem]


def written_by_judge(judge: Judge, sample: Sample) -> Checklist:
    if not sample.prompt.strip():
        return Checklist(speech=dialogue.wanted_lines(sample))
    flags = sample.model_dump(include={"has_speech", "has_sound", "has_music"}, exclude_none=True)
    shown = [Text(f"The prompt:\n{sample.prompt}")]
    if flags:
        shown.append(Text("Its flags: " + ", ".join(f"{k}={v}" for k, v in flags.items())))
    # The rubric asks for quoted lines, so the judge chooses among quotations and no more.
    chooses = dialogue.stated_lines(sample) is None and dialogue.only_quotes(sample.prompt)
    in_prompt = _words(sample.prompt).union(*map(_words, dialogue.texts(sample.prompt)))

    def check(written: _Written) -> None:
        if chooses and any(not _words(s.text) <= in_prompt for s in written.speech):
            raise ValueError("the reply listed a spoken line that is not in the prompt")

    written = judge.write(shown, rubric("checklist").text, _Written, check)
    audio = [q for q in written.audio if _SOUND.search(q) or not _SPEECH.search(q)]
    temporal = [item for item in written.temporal if not _SPEECH.search(item.question)]
    return Checklist(
        visual=_distinct(written.visual, lambda item: item.question),
        audio=_distinct(audio, str),
        speech=written.speech if chooses else _agreed(written.speech, sample),
        temporal=_distinct(temporal, lambda item: item.question),
    )


def _agreed(written: list[SpokenLine], sample: Sample) -> list[SpokenLine]:
    """The wanted lines. Where the judge has the same texts, it is the better one to name their
    language."""
    wanted = dialogue.wanted_lines(sample)
    same = [line.text for line in written] == [line.text for line in wanted]
    return written if same and sample.spoken_lines is None else wanted


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _distinct(entries: Iterable[Entry], question: Callable[[Entry], str]) -> list[Entry]:
    first: dict[str, Entry] = {}
    for entry in entries:
        first.setdefault(question(entry).casefold(), entry)
    return list(first.values())
