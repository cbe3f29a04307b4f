"""Rate what can be heard of the sound, up to good, and charge for its faults and what it owes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from metric_tools.audiobox import content, excuses, faults, rule
from metric_tools.audiobox.content import Sound
from metric_tools.audiobox.network import WINDOW, Aesthetics
from metric_tools.audiobox.scoring import Heard, Rated, scored
from metric_tools.contract import (
    Code,
    Effect,
    Finding,
    Options,
    Request,
    Response,
    Sample,
    Unscored,
)
from metric_tools.damage.clipping import WINDOWS_A_SECOND, clipped_windows
from metric_tools.damage.sound import FLAGGED, Quiet, quiet_of
from metric_tools.media import SAMPLE_RATE, Video, read_sound
from metric_tools.media.loudness import is_audible, levelled
from metric_tools.media.sound import stored_windows
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.speech import SpeechDetector
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.asked_sounds import Reading, asked_sounds
from metric_tools.protocols.multiref.copies import Fingerprint, copies, fingerprint
from metric_tools.protocols.multiref.echo import FAINT_TO_PLAIN, echo
from metric_tools.protocols.multiref.intent import intended
from metric_tools.protocols.multiref.owed_sound import owed_sound, owed_speech
from metric_tools.protocols.multiref.timing import Times, length, merged, within, without
from metric_tools.serving.serve import Service

SEARCHED = 60 * SAMPLE_RATE  # of a reference
_NO_SPEECH = "there is too little speech for the lines that were asked for"
_REPLAYED = "the speech replays a reference (if that is the task, set sound_given)"


@dataclass(frozen=True)
class Networks:
    aesthetics: Aesthetics
    speech: SpeechDetector

    @property
    def device(self) -> object:
        return self.aesthetics.device


def load(options: Options) -> Networks:
    folder = model_folder("audiobox", options.required_model("network"))
    speech = SpeechDetector()
    return Networks(Aesthetics(folder, torch_device(options.device)), speech)


def audio_quality(networks: Networks, request: Request, options: Options) -> Response:
    sample = request.sample
    if not owed_sound(sample):
        raise Unscored(Code.NOT_APPLICABLE, "the row asks for no sound")
    track, seconds = read_sound(sample.video_path), Video(sample.video_path).duration
    heard, quiet, missing = _hear(networks, sample, sample.video_path, track, seconds)
    given = _given(networks, sample, seconds)
    shortfalls = {
        "mostly_silent": quiet.long_shortfall,
        "faint_sound": quiet.faintness,
        "missing_speech": missing,
    }
    rated = Rated(
        **_rate(networks.aesthetics, track),  # the protocol's figures, which silence raises
        heard=heard,
        given=given,
        flags=[flag for flag, size in shortfalls.items() if size > FLAGGED and not given],
    )
    response = scored("PQ", rated)
    response.details |= rated.model_dump(exclude={"flags"}, exclude_defaults=True) | {
        "heard_quality": heard.ratings["PQ"],
        "silent_share": round(quiet.silent_share + quiet.missing_share, 4),
        "loudness_db": round(quiet.loudness_db, 2),
    }
    return response


def other_axis(axis: str, networks: Networks, request: Request, options: Options) -> Response:
    rated = request.input("audio_quality", Rated)
    return scored(axis, rated or Rated(**audio_quality(networks, request, options).details))


def _hear(
    networks: Networks, sample: Sample, path: str, track: Sound, seconds: float
) -> tuple[Heard, Quiet, float]:
    """The last is how far the asked speech is missing, from 0 to 1."""
    once, asked = content.played_once(track), asked_sounds(sample)
    foreground = content.foreground(once)
    heard = Heard(seconds=seconds, ratings=_rate(networks.aesthetics, foreground))
    if not asked.has_music:
        heard.unasked_music = rule.music_parts(heard.ratings["PC"], content.held_notes(foreground))

    heard.faults = _faults(sample, asked, path, track, seconds)
    rest = content.without(track, [(fault.start, fault.end) for fault in heard.faults])
    if heard.faults and len(rest) >= SAMPLE_RATE and is_audible(rest):
        heard.elsewhere = _rate(networks.aesthetics, content.foreground(rest))

    quiet = quiet_of(track, seconds, owed_sound(sample), hum_is_sound=False)
    heard.shortfalls, missing = quiet.findings(1), 0.0
    if (lines := min(owed_speech(sample), seconds)) and not asked.has_singing:  # song is not found
        spoken, own = _speech(networks.speech, once, sample)
        if missing := rule.missing_speech(own, lines):
            what = _NO_SPEECH if rule.missing_speech(spoken, lines) == missing else _REPLAYED
            cost = quiet.credit * (1 - rule.speech_credit(missing))
            heard.shortfalls.append(Finding(start=0, end=seconds, what=what, cost=cost))
        for what, share in _spoilt(sample, asked, foreground) if spoken else ():
            cost = share * (1 - sum(shortfall.cost for shortfall in heard.shortfalls))
            if cost > 0:
                heard.shortfalls.append(Finding(start=0, end=seconds, what=what, cost=cost))
    return heard, quiet, missing


def _spoilt(sample: Sample, asked: Reading, speech: Sound) -> Iterator[tuple[str, float]]:
    """With the share that each costs. A cause that the prompt names excuses it."""
    if len(speech) < rule.LEAST_TO_TELL * SAMPLE_RATE:
        return
    if not excuses.given(excuses.MUFFLING, sample):
        yield "the speech is muffled", rule.spoiling_cost(content.treble(speech), rule.TREBLE_DB)
    if not (asked.has_music or excuses.given(excuses.ECHO, sample)):  # a beat comes again too
        yield "the speech has an echo", rule.spoiling_cost(echo(speech), FAINT_TO_PLAIN)
    if not excuses.given(excuses.REVERSAL, sample):
        yield "the speech runs backwards", rule.spoiling_cost(content.attack(speech), rule.ATTACK)


def _given(networks: Networks, sample: Sample, seconds: float) -> Heard | None:
    """As a clip would be heard that kept it exactly."""
    if not (sample.sound_given and sample.reference_voices):
        return None
    path, room = sample.reference_voices[0], max(1, round(seconds * SAMPLE_RATE))
    track = read_sound(path, generated=False)[:room]
    if not is_audible(track):
        raise Unscored(Code.NOT_APPLICABLE, "the given sound is silent for the clip's length")
    return _hear(networks, sample, path, np.pad(track, (0, room - len(track))), seconds)[0]


def _faults(
    sample: Sample, asked: Reading, path: str, track: Sound, seconds: float
) -> list[Finding]:
    # As it is stored: mixing and resampling round a clipped wave off.
    clipped = clipped_windows(stored_windows(path, WINDOWS_A_SECOND))
    found: dict[str, list[Times]] = {"the sound is clipped": faults.clipped(clipped)}
    if not asked.has_hiss:
        found["there is a burst of noise"] = faults.noise_bursts(track)
    if Effect.SILENCE not in intended(sample):
        found["the sound drops out"] = faults.dropouts(track)
    timed = [(what, t) for what, times in found.items() for t in within(times, [(0, seconds)])]
    stretches = [times for _, times in timed]
    cost = rule.fault_cost(length(merged(stretches)) / seconds)
    return [
        Finding(start=start, end=end, what=what, cost=cost * (end - start) / length(stretches))
        for what, (start, end) in timed
    ]


def _speech(detector: SpeechDetector, track: Sound, sample: Sample) -> tuple[float, float]:
    """In seconds: all of it, and that which is no reference voice's recording."""
    with INFERENCE:
        spans = detector.find(levelled(track))
    paths = sample.reference_voices if spans and not sample.sound_given else []
    references = [_fingerprint(path) for path in paths]
    copied = copies(track, spans, references) if references else []
    return length(spans), length(without(spans, copied))


def _fingerprint(path: str) -> Fingerprint:
    return fingerprint(read_sound(path, generated=False)[:SEARCHED])


def _rate(network: Aesthetics, samples: Sound) -> dict[str, float]:
    windows = [samples[start : start + WINDOW] for start in range(0, len(samples), WINDOW)]
    with INFERENCE:
        rated = [network.rate(window) for window in windows]
    return rule.track_ratings(rated, [len(window) for window in windows])


service = Service(
    name="audiobox",
    options=Options,
    load=load,
    tasks={
        "audio_quality": audio_quality,
        "content_enjoyment": partial(other_axis, "CE"),
        "content_usefulness": partial(other_axis, "CU"),
        "production_complexity": partial(other_axis, "PC"),
    },
    max_in_flight=2,
)
