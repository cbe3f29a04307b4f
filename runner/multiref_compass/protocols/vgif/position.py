"""Where in its prompt a question's subject stands, by the protocol's text match."""

import re
from functools import lru_cache

_OPENER = re.compile(
    r"(?:is there an?|are there|(?:is|does) a"
    r"|(?:is|does|are|do|was|were|can|will|should|has|have) the) "
)
_ENDINGS = (  # the first that fits is cut
    *("shown in the scene", "visible in the scene", "present in the scene", "displayed"),
    *("visible", "shown", "present in the video", "depicted", "observed", "in the scene"),
    *("in the video", "seen"),
)


@lru_cache(maxsize=2**14)  # each model has the same questions
def position(question: str, prompt: str) -> float | None:
    """The share of the prompt's words before the match; None if nothing matches."""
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
