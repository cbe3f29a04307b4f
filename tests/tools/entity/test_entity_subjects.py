"""Roles from the prompt's words, and references that cannot be used."""

import numpy as np
import pytest

from metric_tools.entity import rule
from metric_tools.entity.inference import Guess, Looks, weigh_words
from metric_tools.entity.mentions import asks_for_a_camera_move, asks_for_a_photograph, named_kinds
from metric_tools.entity.subjects import Reference, cast_of
from metric_tools.protocols.multiref.roles import Entity

UNSURE = "only the detector was asked"


@pytest.mark.parametrize(
    ("prompt", "kinds"),
    [
        ("the woman in @Image1 holds the bottle in @Image2", {1: "human", 2: "object"}),
        ("A Man from @image1 walks along the beach shown in @Image2.", {1: "human", 2: "scene"}),
        ("the girls in @Image1, @Image2 and @Image3", {1: "human", 2: "human", 3: "human"}),
        ("a dog (@Image1) runs. Use @Image12 as the background", {1: "object", 12: "scene"}),
        ("@Image1, wearing a coat, waits under the sky of @Image2", {1: "human", 2: "scene"}),
        ("the cartoon girl in @Image1 waves", {1: "cartoon"}),
        ("the woman in @Image1 wears the dress in @Image1", {1: "human object"}),
        ("the dog in @Image1 barks, and @Image1 says hello", {1: "object"}),
        (
            "@Image1中的女人拿着@Image2中的瓶子,以@Image3为背景",
            {1: "human", 2: "object", 3: "scene"},
        ),
        ("the robot in @Image1 says hello to a snowman in @Image2", {}),
        ("a woman walks in @Image1 and gives @Image2 a bottle", {}),
    ],
)
def test_prompt_names_its_references(prompt, kinds):
    assert named_kinds(prompt) == {f"@Image{n}": words.split() for n, words in kinds.items()}


@pytest.mark.parametrize(
    ("seen", "named", "shows_person", "kind", "doubt"),
    [
        ("human", [], True, "human", UNSURE),
        ("object", ["object"], False, "object", ""),
        ("cartoon", ["human"], False, "cartoon", ""),
        ("human", ["object"], True, "object", "looks like human"),
        ("object", ["human"], True, "human", "looks like object"),
        ("scene", ["human"], False, "scene", "no person was detected"),
        ("human", ["object", "human"], True, "human", "also calls it object"),
    ],
)
def test_words_settle_a_role_unless_the_pixels_object(seen, named, shows_person, kind, doubt):
    guess = weigh_words(Guess(seen, UNSURE), named, shows_person=shows_person)
    assert guess.kind == kind
    assert doubt in guess.doubt if doubt else not guess.doubt


def reference(*shows):
    vectors = [np.float32([1, 0])]
    return Reference(
        Looks(rule.DINOV2, vectors),
        Guess("scene", UNSURE),
        faces=Looks(rule.DLIB, vectors) if "face" in shows else None,
        shows_person=bool({"face", "back"} & set(shows)),
        is_blank="blank" in shows,
    )


@pytest.mark.parametrize(
    ("entity", "shown", "used", "flaw"),
    [
        ({"role": "human"}, ["landscape"], [], "@Image1 (human) shows no person"),
        ({"role": "human"}, ["back"], [1], ""),
        ({"role": "human"}, ["back", "face"], [1, 2], ""),
        ({"role": "human"}, ["face", "landscape"], [1], "@Image2 (human) shows no person"),
        ({"role": "human", "cartoon": True}, ["drawing"], [1], ""),
        ({"role": "object"}, ["blank"], [], "@Image1 (object) is blank"),
        ({"role": "scene"}, ["blank"], [1], ""),
    ],
)
def test_unusable_reference_is_named_and_left_out(entity, shown, used, flaw):
    references = {f"@Image{n}": reference(what) for n, what in enumerate(shown, 1)}
    declared = [Entity(**entity, references=list(references))]
    cast = cast_of(declared, references, "")
    assert [n for s in cast.subjects for n in s.entity.references] == [f"@Image{n}" for n in used]
    assert cast.unusable.startswith(flaw) if flaw else not cast.unusable


def test_declared_role_wins_over_the_prompt():
    references = {"@Image1": reference(), "@Image2": reference()}
    declared = [Entity(role="scene", references=["@Image1"])]
    cast = cast_of(declared, references, "the cups in @Image1 and @Image2")
    assert [(s.kind, s.inferred) for s in cast.subjects] == [("scene", False), ("object", True)]
    assert cast.doubts.startswith("@Image2 taken as object")


@pytest.mark.parametrize(
    ("prompt", "moves"),
    [
        ("A slow pan reveals a street.", True),
        ("The camera slowly pulls back.", True),
        ("镜头缓缓推近", True),
        ("She fries an egg in a pan.", False),
        ("A fixed view, without zooming in.", False),
    ],
)
def test_prompt_may_ask_the_camera_to_move(prompt, moves):
    assert asks_for_a_camera_move(prompt) == moves


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("She holds up an old photo of herself.", True),
        ("A portrait of @Image1 hangs behind him.", True),
        ("He walks past a poster.", True),
        ("她拿着一张自己的照片", True),
        ("The woman in the photo talks.", False),
        ("A portrait of a man who holds the cup from the picture.", False),
        ("She stands beside @Image2 and holds Image 3.", False),
        ("A photorealistic room, with no posters.", False),
    ],
)
def test_prompt_may_ask_for_a_photograph(prompt, asked):
    assert asks_for_a_photograph(prompt) == asked
