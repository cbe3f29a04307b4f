"""A small benchmark of our own, in the published formats."""

import json


def question(video_id="v"):
    return {
        "video_id": video_id,
        "persona": "A beekeeper.",
        "question": f"What happens in {video_id}?",
        "selected answer": "The preferred reference.",
        "rejected answer": "The other reference.",
    }


def video_record(video_id="v", duration=10, offset=0):
    return {
        "video_id": video_id,
        "video_path": f"{video_id}.mp4",
        "subtitle_path": f"{video_id}.json",
        "duration": duration,
        "starting_timestamp_for_subtitles": offset,
    }


def result(qid, ending="[[B>A]]", **fields):
    return {
        "qid": qid,
        "response": "An answer.",
        "reference": "The preferred reference.",
        "GPT4o Judge response": ending and f"[Overall Judge]\n{ending}",
    } | fields


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path
