import os
from pathlib import Path

from multiref_compass.runtimes.mounts import MAX_MOUNTS, plan_mounts
from tests.commands import config, records, write_manifest


def test_container_has_no_privilege_network_key_or_writable_media(contained_toy, docker):
    contained_toy.clips(a=["inspect"])
    contained_toy.run(env={"GEMINI_API_KEY": "not-for-this-tool"})
    seen = records(contained_toy.output)[0]["details"]
    assert (seen["uid"], seen["capabilities"]) == (os.getuid(), 0)
    assert seen["writable"] == ["/tmp"]
    assert not [name for name in seen["interfaces"] if name.startswith("eth")]
    assert "not-for-this-tool" not in str(seen["variables"])
    image = docker.client.images.get(contained_toy.program["image"])
    assert config(contained_toy.output)["provenance"]["toy"]["environments"] == [image.id]


def test_awkward_paths_and_links_that_leave_the_folder_are_read(contained_toy, tmp_path_factory):
    toy, elsewhere = contained_toy, tmp_path_factory.mktemp("elsewhere") / "real.mp4"
    elsewhere.write_text("score 5")
    (toy.folder / "link.mp4").symlink_to(elsewhere)
    names = ["a b/c d.mp4", "a,b/c,d.mp4", "a:b/c:d.mp4", "视频/片段.mp4", "$(x)/`y`;.mp4"]
    for number, name in enumerate(names):
        (toy.folder / name).parent.mkdir()
        (toy.folder / name).write_text(f"score 1.{number}")
    paths = enumerate([*names, "link.mp4"])
    rows = [{"sample_id": f"../../{n}", "model_name": "/a;b", "video_path": p} for n, p in paths]
    write_manifest(toy.manifest, rows)
    toy.run()
    assert toy.outcomes() == [1.0, 1.1, 1.2, 1.3, 1.4, 5]


def test_clips_in_thousands_of_folders_are_read(contained_toy):
    toy, rows = contained_toy, []
    for number in range(2000):
        clip = toy.folder / f"{number % 50}/{number}/clip.mp4"
        clip.parent.mkdir(parents=True)
        clip.write_text(f"score 3 {number}")
        rows.append({"sample_id": number, "model_name": "a", "video_path": clip})
    write_manifest(toy.manifest, rows)
    toy.run()
    assert toy.outcomes() == [3] * 2000


def test_mounts_are_the_deepest_folders_that_fit():
    assert plan_mounts(map(Path, ["/a/b", "/a/b/c", "/d/e"])) == [Path("/a/b"), Path("/d/e")]
    many = [Path(f"/data/{m}/{n}") for m in ("x", "y") for n in range(MAX_MOUNTS)]
    assert plan_mounts(many) == [Path("/data/x"), Path("/data/y")]
