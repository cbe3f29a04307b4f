"""Guesses Whisper's next tokens from the asked lines, so that one pass can check many."""

from collections.abc import Sequence

MOST_GUESSED = 16
CONTEXT = 2  # tokens by which the place in the draft is found


def continuation(written: Sequence[int], draft: Sequence[int]) -> list[int]:
    """What follows the last written tokens in the draft, or nothing if it lacks them."""
    if not written:
        return list(draft[:MOST_GUESSED])
    for size in range(min(CONTEXT, len(written)), 0, -1):
        for end in range(size, len(draft)):
            if draft[end - size : end] == written[-size:]:
                return list(draft[end : end + MOST_GUESSED])
    return []
