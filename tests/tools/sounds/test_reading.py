import json

import pytest

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.asked_sounds import asked_sounds, listed_sounds


def kinds(reading):
    return {("no " if sound.forbidden else "") + sound.kind for sound in reading.sounds}


def read(prompt, **columns):
    return asked_sounds(Sample(prompt=prompt, **columns))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("A hound yaps at the gate.", {"a dog"}),
        ("A baby cries in the car.", {"a baby"}),
        ("The deep, steady roar and crackle of the engines grows.", {"an engine"}),
        (
            "The air is filled with the sounds of traffic, wind and gulls.",
            {"traffic", "wind", "birds"},
        ),
        ("We hear rain as a dog sleeps.", {"rain"}),
        ("Audio: a wind-up alarm clock.", {"a siren or alarm"}),
        ("The cat turns at the sound of the door.", {"a door"}),
        ("A downpour drums on the roof.", {"rain"}),
        ("Surf rolls in and hisses over the shingle.", {"waves"}),
        ("The infant will not stop bawling.", {"a baby"}),
        ("A chopper circles noisily.", {"a helicopter"}),
        ("Foamy surf swishes on the shore.", {"waves"}),
        ("Rain and traffic are heard.", {"rain", "traffic"}),
        ("A sparse piano score plays.", {"music", "piano"}),
        ("She plays the violin.", {"music", "strings"}),
        ("Soft music plays under the dialogue.", {"music"}),
        ('The cat lets out a proud "meow".', {"a cat"}),
        ('She laughs and says, "The dog barks."', {"laughter"}),
    ],
)
def test_sounds_are_found_in_prose(prompt, expected):
    assert kinds(read(prompt)) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "A dog sleeps by the fire, and a train crosses the bridge in the rain.",
        "A bustling street lies outside the window, in warm ambient light.",
        "Moss covers the bark of an oak. She wears a gold ring, and waves.",
        "In the style of a music video, a guitar leans on a piano.",
        'A sign reads "Thunder Road".',
        'He screams, "Turn the music off!"',
        "Her voice booms.",
        "He is sound asleep, with his dog.",
        "The audience claps silently.",
        "The wand crackles with energy.",
    ],
)
def test_what_is_seen_or_said_asks_for_no_sound(prompt):
    assert kinds(read(prompt)) == set()


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("A dog sleeps. Audio: rain, distant traffic. The cat wakes.", {"rain", "traffic"}),
        ("A dog sleeps.\n\nBackground Sound:\n<Light rain>\n\nA train passes.", {"rain"}),
        ("A dog says <S>Bark<E>. <AUDCAP>Male speech, ocean.<ENDAUDCAP>", {"waves"}),
        ("SFX: wind\nMusic: upbeat\nCamera: on a train", {"wind", "music"}),
        ("[SOUNDS]: wind", {"wind"}),
        (
            json.dumps({"scene": "A dog", "audio": {"effects": ["rain", "a bell"]}}),
            {"rain", "a bell"},
        ),
        (json.dumps({"scene": "A dog", "audio": {"music": "none"}}), {"no music"}),
    ],
)
def test_labelled_sections_are_sound(prompt, expected):
    assert kinds(read(prompt)) == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("No background music.", {"no music"}),
        ("Birds chirp, with no music.", {"birds", "no music"}),
        ("Audio: no music, sirens or bells.", {"no music", "no a siren or alarm", "no a bell"}),
        ("Audio: no music, only rain.", {"no music", "rain"}),
        ("Audio: no dialogue, birds, wind.", {"birds", "wind"}),
        ("No sound except the ticking of a clock.", {"a clock"}),
        ("Soft music plays. No loud music.", {"music"}),
        ("The dog does not bark.", {"no a dog"}),
        ("There are no dogs or cars.", set()),
        ("Birds chirp. Negative prompt: blur, music, dogs", {"birds", "no music"}),
    ],
)
def test_forbidden_sounds(prompt, expected):
    assert kinds(read(prompt)) == expected


def test_columns_overrule_the_prompt():
    prompt = "A dog barks, and music plays."
    assert kinds(read(prompt, has_music=False)) == {"a dog"}
    assert kinds(read(prompt, has_sound=False)) == {"music"}
    assert kinds(read("No music.", has_music=True)) == {"music"}


def test_sound_with_no_class_is_named_and_not_guessed():
    reading = read("Audio: quiet room tone, a shimmering portal, a male voice, rain.")
    assert kinds(reading) == {"rain"}
    assert reading.unknown == ["quiet room tone", "a shimmering portal"]


@pytest.mark.parametrize("prompt", ["远处传来狗叫声。", "Der Hund bellt und ein Mann lacht."])
def test_other_languages_are_named_as_unread(prompt):
    assert read(prompt).unread == read("", chinese_prompt=prompt).unread == [prompt]
    assert not read(f'A man says, "{prompt}"').unread


def test_each_item_of_a_checklist_is_about_sound():
    items = ["Is there rain?", "Is the clip free of music?", "Does the portal shimmer?"]
    reading = listed_sounds(items)
    assert (kinds(reading), reading.unknown) == ({"rain", "no music"}, items[2:])
