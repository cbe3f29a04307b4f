"""Small runs with real media, and the details that the tools write."""

import shutil
from pathlib import Path

from metric_tools.contract import Usage
from multiref_compass.leaderboard.report import write_report
from multiref_compass.runs.record import Work
from tests.run_folders import write_run

DEMO = Path(__file__).parents[4] / "examples/media"
MEDIA = "my media #1 100%"
LOW_REASON = "The astronaut never enters the picture."


def write_judged_run(root):
    """Writes root/run and its report. Model b fails on p1, and has no score on p2 and p3."""
    media, folder = root / MEDIA, root / "run"
    (folder / "artifacts").mkdir(parents=True)
    media.mkdir()
    shutil.copy(DEMO / "references/cup.jpg", folder / "artifacts/evidence.jpg")
    image = shutil.copy(DEMO / "references/astronaut.jpg", media / "宇航员 ?&'\".jpg")
    voice = shutil.copy(DEMO / "references/woman.wav", media / "voice%20.wav")
    clips = {
        model: shutil.copy(DEMO / "degraded/demo_board1_001.mp4", media / f"{model} #?.mp4")
        for model in "ab"
    }

    def sample(number, model):
        return {
            "prompt": f"@Image1 waves {number} times and/or says /s/.",
            "video_path": str(clips[model]),
            "reference_image_paths": [str(image)],
            "reference_audio_path": str(voice),
        }

    items = [
        {"question": "Does she wave?", "verdict": "no", "score": 1, "reason": LOW_REASON},
        {"question": "Is the suit orange?", "verdict": "yes", "score": 5, "reason": "It is."},
    ]
    items[0] |= {"category": "Important Action", "first": {"verdict": "yes", "reason": "Maybe."}}
    low = {"score": 1.5, "reason": LOW_REASON, "details": {"items": items, "other_detail": 5}}
    paid = {"score": 5, "details": {"other_detail": 2}, "usage": Usage(calls=2, cost_usd=0.25)}
    broken = {"status": "error", "code": "bad_media", "reason": f"cannot decode {clips['b']}"}
    found = {"score": 4, "artifacts": {"evidence": "artifacts/evidence.jpg"}}
    window = {"start": 0.4, "end": 2.4, "outcome": "scored", "score": 3, "lse_c": 4.5, "lse_d": 8}
    heard = {"score": 3, "details": {"offset_ms": 80, "windows": [window | {"offset_frames": -2}]}}
    paste = {"output": {"paste_penalty": 0.8}, "reason": "A halo.", "usage": Usage(calls=1)}
    write_run(
        folder,
        {
            "visual_task_following": {
                "a": [paid, 4.5, 3, 4],
                "b": [3, low, broken, "output_missing"],
            },
            "entity_fidelity": {"a": [found] * 4, "b": [2, 3, 4, 5]},
            "speech_lip_synchronization": {"a": [heard] * 4, "b": ["not_covered"] * 4},
        },
        steps={"paste_artifact": {"a": [paste] * 4}},
        info={"entity_fidelity": {"weights": {"owner/repo/model.bin": {"sha256": "ab12"}}}},
        sample=sample,
        boards=("board1", "board2"),
        input=str(root / "my tables/manifest.csv"),
        settings={"result_cache": str(root / "cache/results")},
        caveat="Not comparable with published figures.",
        work=Work(tasks_run=7, tasks_cached=21, usage=Usage(calls=1, cost_usd=0.125)),
    )
    write_report(folder)
    return folder


def write_vgif_run(folder):
    graph = [
        ("q1", "Is there a cat?", [], "passed"),
        ("q2", "Is there a vase?", [], "passed"),
        ("q3", "Does the cat push the vase?", ["q1", "q2"], "missed"),
        ("q4", "Does the vase fall?", ["q3"], "blocked"),
        ("q5", "Does the cat flee from the crash?", ["q1", "q4"], "blocked"),
    ]
    details = {
        "items": [
            {"id": id, "question": question, "type": "action", "parents": parents}
            | {"dependency": " AND ".join(parents), "answer": status != "missed"}
            | {"status": status, "reason": f"Reason for {id}."}
            for id, question, parents, status in graph
        ],
        "ratings": [{"question": "Cinematography", "score": 4, "reason": "Steady."}],
        "first_failure": "q3",
        "blocked_by_first_failure": ["q4", "q5"],
    }
    cell = {"score": 3.4, "raw_score": 0.6, "details": details}
    write_run(folder, {"vgif": {"a": [cell]}}, info={"vgif": {"paper_scale": "raw_score"}})
    write_report(folder)
    return folder
