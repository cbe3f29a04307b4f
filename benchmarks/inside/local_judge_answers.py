"""A local model's probability of yes for each question about each clip, with its CPU time."""

import json
import sys
import time
from pathlib import Path

from metric_tools.contract import Request, Sample
from metric_tools.judging.material import generated_clip
from metric_tools.judging.provider import ANSWERS, Question
from metric_tools.local_judge.tool import LocalOptions, load, provider_for

folder, options = Path(sys.argv[1]), LocalOptions(models={"judge": sys.argv[2]}, device="cpu")
provider = provider_for(load(options), Request(task="questions"), options)
entries = map(json.loads, (folder / "entries.jsonl").read_text().splitlines())
asked = {entry["sample_id"]: entry["original_qa_pairs"] for entry in entries}

clips = []
for record in map(json.loads, (folder / "recorded.jsonl").read_text().splitlines()):
    questions = [
        Question(pair["id"], pair["question"], {"Yes": "yes", "No": "no"})
        for pair in asked[record["sample_id"]]
    ]
    start = time.process_time()
    clip = generated_clip(Sample(video_path=str(folder / record["video"])))
    answers = ANSWERS.validate_json(provider.answer([clip], "", questions, seed=0).text)
    clips.append(
        {
            "seconds": time.process_time() - start,
            "yes": [
                a.probability if a.answer == "Yes" else 1 - a.probability for a in answers.values()
            ],
            "recorded": [record["answers"][id]["answer"] == "Yes" for id in answers],
        }
    )
print(json.dumps(clips))
