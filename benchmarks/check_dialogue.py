"""How well the spoken lines of real prompts are found, and how fast."""

import csv
import json
import re
import time

from scipy.stats import binomtest

from benchmarks.material import shared_folder
from metric_tools.protocols.multiref.dialogue import spoken_lines


def texts(prompt):
    return [line.text for line in spoken_lines(prompt)]


def letters(lines):
    return re.sub(r"\W", "", "".join(lines).casefold())


def share(right, total):
    low, high = binomtest(right, total).proportion_ci(method="wilson")
    return f"{right} of {total} (95% interval {low:.1%} to {high:.1%})"


def main():
    folder = shared_folder() / "data/prompts"
    with (folder / "ovi.csv").open(encoding="utf-8") as file:
        prompts = [row["text_prompt"] for row in csv.DictReader(file)]
    pairs = [(texts(prompt), re.findall("<S>(.*?)<E>", prompt)) for prompt in prompts]
    right = sum(line in found for found, tagged in pairs for line in tagged)
    print("Ovi, lines found:", share(right, sum(len(tagged) for _, tagged in pairs)))
    print("Ovi, false lines:", sum(line not in tagged for found, tagged in pairs for line in found))

    rows = (folder / "t2av.jsonl").read_text(encoding="utf-8").splitlines()
    entries, start = list(map(json.loads, rows)), time.process_time()
    read = [(entry, texts(entry["prompt"])) for entry in entries]
    print(f"T2AV: {(time.process_time() - start) / len(read) * 1000:.1f} ms of CPU a prompt")
    print("T2AV, prompts with lines:", sum(bool(entry["lines"]) for entry in entries))
    for name, view in (("whether anyone speaks", bool), ("the words", letters)):
        wrong = [entry["index"] for entry, found in read if view(found) != view(entry["lines"])]
        print(f"T2AV, right about {name}: {share(len(read) - len(wrong), len(read))}; not {wrong}")


if __name__ == "__main__":
    main()
