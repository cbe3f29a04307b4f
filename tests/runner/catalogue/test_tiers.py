import pytest

from multiref_compass.catalogue.backend import without_weights
from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.profiles import Choice, Profile, load_profile
from multiref_compass.errors import InputError
from multiref_compass.settings import Settings
from tests.commands import run

METRIC = "anatomical_consistency"


def chosen(own=None, **flags):
    settings = Settings.without_run(**flags)
    backends = choose_backends([METRIC], own or load_profile(settings.profile), settings)
    return without_weights(backends[METRIC])


@pytest.mark.parametrize("judge", ["gemini", "openai:gpt-6-sol"])
def test_tier_reaches_the_tool_and_no_key_or_record(judge):
    standard, flex, batch = (
        chosen(judge=judge, judge_tier=tier) for tier in ("standard", "flex", "batch")
    )
    assert standard.options == chosen(judge=judge).options and "tier" not in standard.options
    assert flex.options == standard.options | {"tier": "flex", "timeout": 900}
    assert batch.options == standard.options | {"tier": "batch"}
    assert standard.identity == flex.identity == batch.identity
    assert standard.info() == flex.info() == batch.info()


def test_users_timeout_comes_before_that_of_flex():
    profile = Profile(backends={METRIC: Choice(options={"timeout": 60})})
    assert chosen(profile, judge_tier="flex").options["timeout"] == 60


def test_option_of_that_name_still_keys_a_users_own_tool():
    small, large = (
        chosen(Profile(backends={METRIC: Choice(command=["true"], options={"tier": tier})}))
        for tier in ("small", "large")
    )
    assert small.identity != large.identity


@pytest.mark.parametrize("flags", [{"judge": "local"}, {"judge": "none"}, {"profile": "lite"}])
def test_judge_without_tiers_refuses_one(flags):
    with pytest.raises(InputError, match="--judge-tier flex is for Gemini and OpenAI"):
        chosen(judge_tier="flex", **flags)


def test_profile_cannot_set_a_tier():
    with pytest.raises(InputError, match="use --judge-tier"):
        chosen(Profile(backends={METRIC: Choice(options={"tier": "flex"})}))


def test_vertex_takes_only_flex_and_only_at_the_global_location(monkeypatch, tmp_path):
    (tmp_path / "account.json").write_text('{"project_id": "p"}')
    monkeypatch.setenv("MULTIREF_COMPASS_GEMINI_CREDENTIALS", str(tmp_path / "account.json"))
    assert chosen(judge_tier="flex").tier == "flex"
    with pytest.raises(InputError, match="use --judge-tier flex"):
        chosen(judge_tier="batch")
    with pytest.raises(InputError, match="only at the location global"):
        chosen(judge_tier="flex", variables={"GOOGLE_CLOUD_LOCATION": "us-east5"})


@pytest.mark.parametrize(
    "command",
    ["evaluate", "probe", "vgif evaluate", "vgif compile", "autobench judge", "autobench answer"],
)
def test_every_command_that_judges_takes_a_tier(command):
    assert "--judge-tier" in run(*command.split(), "--help").output
