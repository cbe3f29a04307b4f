from dataclasses import replace

import numpy as np
import pytest

from metric_tools.brisque import faults, rule
from metric_tools.contract import LEAST_COST, Effect, costliest

RATE, FRAMES = 10, 20


def always(value):
    return np.full(FRAMES, float(value))


SOUND = rule.Pictures(720, *map(always, (0.001, -1.1, 0.4, 0.04, 0.9, 0.1, 0.01)))
STEADY = rule.Motion(RATE, *np.zeros((5, FRAMES)))
DAMAGE = {
    "blurred": ("blur", 0.004, 0.01),
    "oversharpened": ("slope", 0.3, 1),
    "noisy": ("noise", 4, 12),
    "blocky": ("blockiness", 0.5, 1.5),
    "harsh": ("harshness", 0.5, 0.8),
    "washed_out": ("contrast", 0.45, 0.2),
}


def found(pictures=SOUND, moves=STEADY, disorder=0, asked=()):
    return rule.clip_faults(pictures, moves, always(disorder), set(asked))


def worth(*arguments, **named):
    return faults.worth(found(*arguments, **named))


def test_sound_clips_tie_at_the_top():
    crisper = replace(SOUND, lines=1080, blur=always(0), slope=always(-0.6), noise=always(0))
    assert worth(SOUND) == worth(crisper) == worth(replace(SOUND, lines=256)) == 1


@pytest.mark.parametrize("lines", [144, 1080])
@pytest.mark.parametrize("flag", DAMAGE)
def test_more_damage_costs_more_at_any_size(flag, lines):
    name, *levels = DAMAGE[flag]
    sound = replace(SOUND, lines=lines)
    mild, heavy = (replace(sound, **{name: always(level)}) for level in levels)
    assert worth(heavy) < worth(mild) < worth(sound) > 0.94
    assert [fault.flag for fault in found(heavy) if fault.is_flagged] == [flag]


@pytest.mark.parametrize("cover", ["blank", "still"])
def test_covering_a_ruined_frame_gains_nothing(cover):
    ruined = replace(SOUND, blur=np.where(np.arange(FRAMES) < 5, 0.02, 0))
    covered = replace(STEADY, **{cover: 1.0 * (np.arange(FRAMES) < 5)})
    assert worth(SOUND, covered) == 0.75 < worth(ruined)


def test_asking_for_flicker_excuses_a_torch_and_not_a_broken_clip():
    torch, broken = (replace(STEADY, flicker=always(depth)) for depth in (0.1, 0.5))
    assert worth(moves=torch) < 0.5
    assert worth(moves=torch, asked=[Effect.FLICKER]) == 1
    assert worth(moves=broken, asked=[Effect.FLICKER]) == 0.5
    assert worth(moves=replace(STEADY, blank=always(1)), asked=list(Effect)) == 0


def test_drawn_cycle_is_in_order_only_where_animation_is_asked_for():
    assert worth(disorder=0.4) < worth(disorder=0.4, asked=[Effect.ANIMATION]) == 1


def test_heavy_blur_keeps_its_time_in_a_clip_that_is_soft_throughout():
    blur = always(0.0032)
    blur[8:14] = 0.01
    damaged = found(replace(SOUND, blur=blur))
    listed = costliest(faults.findings(damaged, RATE, points=4), LEAST_COST)
    assert str(listed[0]) == "From 0.8 to 1.4 s, the picture is blurred."
    assert sum(finding.cost for finding in listed) == pytest.approx(4 - 4 * faults.worth(damaged))


def test_fireworks_that_are_asked_for_do_not_burn_out():
    glowing = replace(STEADY, burnout=always(0.2))
    assert worth(moves=glowing) < worth(moves=glowing, asked=[Effect.FLICKER]) == 1


def test_findings_say_when_and_share_out_the_loss():
    moves = replace(STEADY, blank=1.0 * (np.arange(FRAMES) >= 15))
    damaged = found(replace(SOUND, noise=always(2), blur=always(0.0035)), moves)
    listed = costliest(faults.findings(damaged, RATE, points=4), LEAST_COST)
    assert str(listed[0]) == "From 1.5 to 2.0 s, the picture is black or blank."
    assert [finding.end for finding in listed[1:]] == [1.5, 1.5]
    assert sum(finding.cost for finding in listed) == pytest.approx(4 - 4 * faults.worth(damaged))
