"""Who is who over time, and what it earns, from made-up faces and things."""

import numpy as np
import pytest

from metric_tools.entity import doubles, findings, matching, rule, tracks
from metric_tools.entity.appearance import Appearance, Box, Face, Observation
from metric_tools.entity.inference import Looks
from metric_tools.entity.subjects import Subject
from metric_tools.protocols.multiref.roles import Entity

VECTORS = dict(zip("ABX", np.eye(3, dtype=np.float32), strict=True))
RATE = 4


def box(place):
    return Box(250 + 200 * place, 200, 350 + 200 * place, 300)


def subject(name, role="human"):
    faces = Looks(rule.DLIB, [VECTORS[name]]) if role == "human" else None
    entity = Entity(role=role, references=[f"@Image{'AB'.index(name) + 1}"])
    return Subject(entity, Looks(rule.DINOV2, [VECTORS[name]]), faces)


def timeline(clip):
    """A word for each moment, and a letter for each place: `.` is empty, `#` blank, `|` a cut."""
    words = clip.split()
    shots = np.cumsum([word.startswith("|") for word in words]).tolist()
    intact = [float(word != "#") for word in words]
    shown = [{box(p): c for p, c in enumerate(w.lstrip("|")) if c.isalpha()} for w in words]
    return matching.Timeline(np.arange(len(words)) / RATE, shots, intact, (1000, 500)), shown


def people(clip, names="A", cuts_asked=False, **asked):
    """A small letter is a photograph of that person."""
    times, shown = timeline(clip)
    faces = [[Face(b, VECTORS[c.upper()]) for b, c in at.items()] for at in shown]
    followed = tracks.link(faces, times.shots, rule.DLIB)

    def life(t):
        return {m: float(shown[m][face.box].isupper()) for m, face in followed[t].items()}

    cast = [subject(name) for name in names]
    return matching.by_face(cast, followed, life, {}, times, cuts_asked=cuts_asked, **asked)


def score(clip, **asked):
    return people(clip, **asked)[0].score


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("A " * 8, 1),
        ("XA " * 8, 1),
        ("X " * 8, 0),
        ("a " * 8, 0),
        ("aX " * 8, 0),
        ("aA " * 8, rule.CLONE_SHARE),
        ("AA " * 8, rule.CLONE_SHARE),
        (". " * 5 + "A " * 3, 1),
        ("A A . . . A A A", 1),
        ("A A A A |. . . . . . . .", 1),
    ],
    ids=[
        *("alone", "beside a stranger", "a stranger", "a photograph", "inset over a stranger"),
        *("beside her photograph", "cloned", "enters late", "turns away", "out of a shot"),
    ],
)
def test_a_person_counts_where_their_own_face_is_alive(clip, expected):
    assert score(clip) == pytest.approx(expected)


@pytest.mark.parametrize("rest", ["X " * 8, "# " * 8, ". " * 8, "|X " + "X " * 7])
def test_losing_the_face_costs(rest):
    assert score("A " * 4 + rest) < 0.5


def test_a_photograph_is_free_where_it_is_asked_for_and_a_clone_is_not():
    assert score("aA " * 8, photograph_asked=True) == 1
    assert score("AA " * 8, photograph_asked=True) == rule.CLONE_SHARE


@pytest.mark.parametrize(
    "clip", ["AA AA " + "A " * 14, "A " * 14 + "AA AA", "AA AA |A " + "A " * 9]
)
def test_hiding_a_clone_for_most_of_the_clip_gains_nothing(clip):
    assert score(clip) == pytest.approx(rule.CLONE_SHARE)


def test_the_overlap_of_a_dissolve_is_no_clone_of_the_whole_clip():
    assert score("A " * 40 + "AA AA " + "A " * 40) > 0.95


def beside(second, first=0.7, *, side=100, alive=1, confidence=0.93, **face):
    """The account of a person beside another face. Both are given by their similarities."""

    def track(alike, axis, place, **more):
        vector = VECTORS["A"] + np.float32(1 - alike) * VECTORS[axis]
        return dict.fromkeys(range(8), Face(place, vector, **more))

    own = track(first, "B", Box(0, 0, 100, 100, 0.93))
    other = track(second, "X", Box(400, 0, 400 + side, side, confidence), **face)
    followed, faint = ([own], [other]) if face.get("is_faint") else ([own, other], [])
    lives = [dict.fromkeys(own, 1), dict.fromkeys(own, alive)]
    times, _ = timeline("A " * 8)
    (account,) = matching.by_face(
        [subject("A")], followed, lives.__getitem__, {}, times, faint=faint, cuts_asked=False
    )
    return account


@pytest.mark.parametrize(
    ("second", "how", "expected"),
    [
        (0.44, {}, 1),
        (0.5, {}, 0.5),
        (0.44, {"first": 0.5}, 0.5),
        (0.38, {"is_marked": True}, 0.5),
        (0.3, {"is_marked": True}, 1),
        (0.38, {"confidence": 0.88}, 0.5),
        (0.38, {"confidence": 0.88, "side": 60}, 1),
        (0.38, {"confidence": 0.6, "is_faint": True}, 0.5),
        (0.6, {"clarity": 0.2}, 1),
        (0.9, {"alive": 0}, 0.5),
        (0.9, {"alive": 0, "side": 60}, 1),
        (0.53, {"side": 40}, 1),
        (0.62, {"side": 40}, 0.5),
    ],
    ids=[
        *("a look-alike", "plainly her", "both are hard to read", "under lettering"),
        *("a stranger under lettering", "smeared", "out of focus behind her", "hardly a face"),
        *("in profile", "her photograph", "her thumbnail"),
        *("a look-alike in the crowd", "plainly her in the crowd"),
    ],
)
def test_a_face_that_is_hard_to_read_must_differ_more_to_be_somebody_else(second, how, expected):
    assert beside(second, **how).score == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sides", "expected"), [([0.5] * 4, 0.5), ([0.15] * 4, 1), ([0.5, 0, 0, 0], 1), ([0.5], 1)]
)
def test_any_large_pasted_reference_costs_as_a_clone_does(sides, expected):
    cover = doubles.pasted_picture(sides)
    assert people("A " * 8)[0].beside(cover).score == pytest.approx(expected)
    assert people("AA " * 8)[0].beside(cover).score == pytest.approx(rule.CLONE_SHARE)


def test_a_shot_of_somebody_else_is_free_where_cuts_are_asked_for():
    assert score("A A A A |X X X X", cuts_asked=True) == 1


@pytest.mark.parametrize(("shown", "scores"), [("BA", [1, 1]), ("B", [0, 1]), ("XA", [1, 0])])
def test_several_people_each_take_their_own_face(shown, scores):
    assert [account.score for account in people(f"{shown} " * 8, "AB")] == scores


def test_two_references_may_show_twins():
    assert [account.score for account in people("AA " * 8, "AA")] == [1, 1]


def test_findings_name_the_swap_and_add_up_to_the_loss():
    (account,) = people("A " * 6 + "X " * 6)
    found = findings.of_account(
        account, 1, lambda moment, _: min(moment, 12) / RATE, lambda b: b.shares((1000, 500))
    )
    first = findings.greatest(found)[0]
    assert (first.start, first.end, first.box) == (1.5, 3, (0.25, 0.4, 0.35, 0.6))
    assert sum(finding.cost for finding in found) == pytest.approx(4 * (1 - account.score))


def test_a_sudden_change_starts_a_finding_of_its_own():
    assert findings.runs(dict(enumerate([0.1, 0.2, 1, 0.9, 0, 0.1]))) == [[0, 1], [2, 3], [5]]


@pytest.mark.parametrize(
    ("clip", "life", "expected"),
    [("XA " * 4, 1, 1), ("A " * 4, 0, 0), ("AA " * 4, 1, 0.5), ("X X A A", 1, 1), ("X X", 1, 0)],
    ids=["stands still", "in a dead picture", "cloned", "enters late", "another thing"],
)
def test_a_thing_counts_where_the_picture_is_alive(clip, life, expected):
    times, shown = timeline(clip)
    frames = {
        moment: Observation([], [Appearance(b, VECTORS[c]) for b, c in at.items()], [], {})
        for moment, at in enumerate(shown)
    }
    (account,) = matching.by_looks([subject("A", "object")], frames, [life] * len(shown), times)
    assert account.score == pytest.approx(expected)
