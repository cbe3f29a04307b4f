"""What a row says of its speech: which lines are spoken on screen, and by whose face.

Nothing here looks at the clip, so every generator answers for the same lines.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from metric_tools.contract import Code, Effect, Sample, Unscored
from metric_tools.lips import rule
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.protocols.multiref.identities import Identities
from metric_tools.protocols.multiref.intent import asks_for, intended
from metric_tools.protocols.multiref.timing import TimedLine

# One who speaks "to someone off-screen" is on it.
_OFF_SCREEN = re.compile(
    r"""\b(?: voice[- ]?overs? | narrator | narration | (?:unseen|off[- ]?(?:screen|camera))
          \ (?:\w+\ )?(?:voice|speaker|interviewer)
        | (?:voice|says|asks|replies|speaks|calls|shouts)(?:\ out)?,?\ (?:from\ )?
          off[- ]?(?:screen|camera) )\b
        | \((?:V\.?O|O\.?S)\.?\) | 旁白 | 画外音""",
    re.I | re.X,
)
_SENTENCE_END = re.compile(r"""(?<!\(V)(?<!\(O)[.!?]["”']?\s|[。！？\n]""")
_REFERENCE = re.compile(r"@\w+?\d+")


@dataclass(frozen=True)
class Role:
    line: TimedLine
    face: str = ""  # the reference that must speak it; empty if the line is left out
    why_not: str = ""


def off_screen_share(sample: Sample) -> float:
    """The share of the speech that need not be seen. A row that wants none seen is skipped."""
    lines = wanted_lines(sample)
    asked = [_is_off_screen(sample, line.speaker, line.text) for line in lines]
    if all(asked) if lines else _asks_off_screen(sample.prompt):
        raise Unscored(Code.NOT_APPLICABLE, "the prompt asks only for a voice off screen")
    is_asked = any(asked) or _asks_off_screen(sample.prompt) or Effect.CUTS in intended(sample)
    if is_asked:
        return rule.OFF_SCREEN_IF_ASKED
    return rule.OFF_SCREEN_IF_ALONE if _is_one([x.speaker for x in lines]) else rule.OFF_SCREEN


def cast(sample: Sample, lines: Sequence[TimedLine], identities: Identities) -> list[Role]:
    """A row in which no line has a known face is skipped."""
    faces = {name: identities.same_person.get(name, name) for name in identities.references}
    people, one_speaker = set(faces.values()), _is_one([line.speaker for line in lines])
    # A prompt that never names its references is about them: one face, and one speaker, are one.
    is_implied = len(people) == 1 and one_speaker and not _REFERENCE.search(sample.prompt)

    def role(line: TimedLine) -> Role:
        if _is_off_screen(sample, line.speaker, line.text):
            return Role(line, why_not="it is to be spoken off screen")
        if line.speaker in faces:
            return Role(line, faces[line.speaker])
        if _REFERENCE.fullmatch(line.speaker):
            return Role(line, why_not=f"{line.speaker} shows no face")
        if is_implied:
            return Role(line, min(people))
        return Role(line, why_not="the row does not say which reference speaks it")

    roles = list(map(role, lines))
    if not any(role.face for role in roles):
        causes = "; ".join(dict.fromkeys(role.why_not for role in roles)) or "there is none"
        raise Unscored(Code.NOT_APPLICABLE, f"no line has a known face: {causes}")
    return roles


def _is_one(speakers: Sequence[str]) -> bool:
    """Whether the lines with these speakers are known to be one person's."""
    names = {speaker.casefold() for speaker in speakers}
    return len(speakers) == 1 or (len(names) == 1 and "" not in names)


def _is_off_screen(sample: Sample, speaker: str, text: str) -> bool:
    """By its speaker's name, or by the sentence that leads up to it or goes on from it."""
    before, found, after = sample.prompt.partition(text)
    lead = _SENTENCE_END.split(before)[-1] if found else ""
    tail = re.match(r"""[,.!?]?["”'],? (?!and |then |while |as )([a-z][^.,"“]*)[.]""", after)
    return any(map(_asks_off_screen, (speaker, lead, tail[1] if tail else "")))


def _asks_off_screen(text: str) -> bool:
    return asks_for(_OFF_SCREEN, text)
