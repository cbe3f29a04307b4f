"""The file at `reference_json_path`."""

import json

import pytest

from metric_tools.contract import Code, Sample, Unscored
from metric_tools.protocols.multiref.roles import Entity, declared_entities, placeholders

REFERENCES = {"reference_image_paths": ["a.png", "b.png"], "reference_video_path": "c.mp4"}


def declared(tmp_path, content):
    path = tmp_path / "roles.json"
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return declared_entities(Sample(**REFERENCES, reference_json_path=str(path)))


def one(**fields):
    return {"entities": [{"role": "human", "references": ["@Image1"]} | fields]}


def test_placeholders_count_videos_and_pictures_apart():
    expected = [("@Video1", "c.mp4"), ("@Image1", "a.png"), ("@Image2", "b.png")]
    assert list(placeholders(Sample(**REFERENCES)).items()) == expected


def test_entity_may_have_several_references_and_leave_others_out(tmp_path):
    fields = {"references": ["@Video1", "@Image2"], "cartoon": True, "description": "狐狸"}
    marked = json.dumps(one(**fields), ensure_ascii=False).encode("utf-8-sig")
    assert declared(tmp_path, marked) == [Entity(role="human", **fields)]


def test_no_file_or_one_of_the_originals_declares_nothing(tmp_path):
    assert declared_entities(Sample(**REFERENCES)) == []
    assert declared(tmp_path, {"images": ["a.png", "b.png"]}) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"\xff\xfe{}", "not UTF-8"),
        (b"{", "Invalid JSON"),
        (one(role="person"), "entities.0.role"),
        (one(cartoons=True), "entities.0.cartoons"),
        (one(references=[]), "lists no reference"),
        (one(references=["@Image3"]), "lists @Image3, but the row has @Video1, @Image1, @Image2"),
    ],
)
def test_faulty_file_is_an_error_that_names_it(tmp_path, content, cause):
    with pytest.raises(Unscored, match=cause) as raised:
        declared(tmp_path, content)
    assert raised.value.code == Code.BAD_REQUEST
    assert raised.value.reason.startswith("roles.json")


def item(number, type, **more):
    return {"placeholder": f"@Image{number}", "type": type, "path": f"/old/{number}.png"} | more


@pytest.mark.parametrize(
    "images",
    [["@Image1", "@Video1"], ["/old/1.png", "/old/refs/c.mp4"], [item(1, None), "Video1"]],
    ids=["placeholders", "paths", "items"],
)
def test_the_originals_items_and_people_declare_roles(tmp_path, images):
    content = {
        "image_items": [item(1, "human"), item(2, "scene", description="a quay")],
        "human_entities": [{"entity_id": 1, "person_id": "cartoon/7", "reference_images": images}],
    }
    assert declared(tmp_path, content) == [
        Entity(role="human", references=["@Image1", "@Video1"], cartoon=True),
        Entity(role="scene", references=["@Image2"], description="a quay"),
    ]


def test_item_of_no_known_type_is_left_to_inference_and_a_stray_one_is_refused(tmp_path):
    items = [item(1, "unknown"), {"type": "object", "path": "refs/b.png"}]
    assert declared(tmp_path, {"image_items": items}) == [
        Entity(role="object", references=["@Image2"])
    ]
    with pytest.raises(Unscored, match=r"lists z\.png, but the row has"):
        declared(tmp_path, {"human_entities": [{"reference_images": ["z.png"]}]})
