"""The voice's score with its two steps, as a run takes it."""

from contextlib import contextmanager

from metric_tools.protocols.multiref.timing import NEW_WORDS, TIMED_LINES
from metric_tools.speaker import rule
from tests.tools.audiobox.tracks import clip_with
from tests.workers import fetch_weights, serving


@contextmanager
def scoring(venv, data, folder):
    """Yields score(sound, reference, line=, steps=), which returns the Response."""
    fetch_weights("whisper")
    with (
        serving(venv, "whisper", [data, folder]) as listen,
        serving(venv, "speaker", [data, folder]) as compare,
    ):

        def score(sound, reference, line="", steps=(TIMED_LINES, NEW_WORDS)):
            row = {
                "video_path": clip_with(sound, folder / "clip.mov"),
                "reference_audio_path": reference,
                "spoken_lines": [line] if line else [],
            }
            inputs = {step: listen(step, **row).output for step in steps}
            options = {"models": {"encoder": rule.GE2E}}
            return compare("voice_timbre_similarity", options, inputs, **row)

        yield score
