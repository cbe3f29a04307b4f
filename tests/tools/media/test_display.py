import pytest

from metric_tools.media import Video
from metric_tools.media.video import display_details
from tests.clips import numbered, write_clip


def details(path, **picture):
    return display_details(Video(write_clip(path, numbered(3), **picture)))


def test_plain_clip_has_a_resolution_and_no_flag(tmp_path):
    assert details(tmp_path / "plain.mp4") == {"resolution": "64x48"}


def test_resolution_is_as_shown(tmp_path):
    turned = details(tmp_path / "turned.mp4", tag=lambda stream: stream.set_display_rotation(90))
    assert turned["resolution"] == "48x64"


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
@pytest.mark.parametrize(
    ("transfer", "flags"), [("smpte2084", ["hdr"]), ("arib-std-b67", ["hdr"]), ("bt2020-10", None)]
)
def test_only_pq_and_hlg_are_flagged(tmp_path, name, transfer, flags):
    options = {"color_trc": transfer, "color_primaries": "bt2020", "colorspace": "bt2020nc"}
    found = details(tmp_path / name, pixel_format="yuv420p10le", options=options)
    assert found.get("flags") == flags
