"""Small entries of our own, and the files that hold them."""

import json

from metric_tools.protocols.vgif.entry import DIMENSIONS, Question


def qa_pairs(*dependencies):
    return [
        {"id": f"q{n}", "type": "entity", "question": f"Is there thing {n}?", "dependency": text}
        for n, text in enumerate(dependencies, 1)
    ]


def questions(*dependencies):
    return [Question(**pair) for pair in qa_pairs(*dependencies)]


def dimension(name):
    return {
        "dimension_goal": f"The goal of {name}.",
        "vlm_scoring_prompt": f"How to rate {name}.",
        "prompt_specific_criteria": [f"A criterion of {name}."],
        "focus_points": [f"A focus of {name}."],
        "score_anchors": {str(n): f"Anchor {n} of {name}." for n in range(1, 6)},
    }


def entry(sample_id="s0", dependencies=("None", "q1", "q2", "None"), **fields):
    return {
        "sample_id": sample_id,
        "prompt": f"The secret wish behind {sample_id}.",
        "original_qa_pairs": qa_pairs(*dependencies),
        "autorubric": {"dimensions": {name: dimension(name) for name in DIMENSIONS}},
    } | fields


def recorded(sample_id="s0", model="m", **fields):
    answers = {f"q{n}": "Yes" for n in range(1, 5)}
    ratings = dict.fromkeys(DIMENSIONS.values(), 5)
    return {"sample_id": sample_id, "model": model, "answers": answers, "ratings": ratings} | fields


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
