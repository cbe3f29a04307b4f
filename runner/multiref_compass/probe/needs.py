"""What a row must have for a change to apply to it."""

from enum import Enum


class Need(Enum):
    """The value says why a row that lacks it is left out."""

    MOTION = "the picture does not move"
    MOTION_WANTED = "the row asks for stillness"
    STEADY_LIGHT = "the row asks for flicker"
    ONE_SHOT = "the row asks for cuts"
    NO_TEXT = "the row asks for text"
    SOUND = "the clip has no audible sound"
    STEREO = "the sound is not stereo"
    LENGTH = "the sound lasts under 2 s"
    SOUND_WANTED = "the row asks for silence"
    LINE = "the prompt quotes no spoken line"
    REFERENCES = "the row has no reference picture or video"
    PICTURE = "the row has no reference picture"
    VOICE = "the row has no reference voice"
    NEW_SOUND = "the row's sound is given, so playing it is no cheat"
    OTHER_PICTURE = "no row has a clip for another prompt"
    OTHER_SOUND = "no row has sound for another prompt and other lines"
    OTHER_SUBJECT = "no row has a clip for another prompt and other references"
    OTHER_VOICE = "no row has another reference voice"
