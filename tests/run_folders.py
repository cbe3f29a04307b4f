"""Writes synthetic run folders.

    write_run(folder, {"source_correctness": {"a": [4, "error"], "b": [5, 3]}})

A model's list has a cell for each prompt, p0, p1, ...: a score; "error"; a code such as
"output_missing"; a dict of Record fields; or None where the manifest has no such row. A list of
such cells stands for the seeds 0, 1, ... of that prompt.
"""

import numpy as np

from metric_tools.contract import SKIP_CODES, Code
from multiref_compass.catalogue.metrics import MetricInfo, catalogue
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.folder import CONFIG, RESULTS, SAMPLES
from multiref_compass.runs.record import Record, RunConfig


def write_run(folder, metrics, *, steps=None, info=None, sample=None, boards=(), **config):
    """`steps` is shaped like `metrics`. `info` maps a metric or step to MetricInfo fields,
    `sample(prompt_number, model)` gives Sample fields, and prompts take turns among `boards`."""
    results = metrics | (steps or {})
    provenance = {name: metric_info(name, **(info or {}).get(name, {})) for name in results}
    rows = sorted(
        {
            (number, model, seed)
            for models in metrics.values()
            for model, cells in models.items()
            for number, cell in enumerate(cells)
            for seed in _by_seed(cell)
        }
    )
    samples = {row: _sample(*row, boards, sample(*row[:2]) if sample else {}) for row in rows}
    folder.mkdir(parents=True, exist_ok=True)
    _write_lines(folder / SAMPLES, samples.values())
    _write_lines(
        folder / RESULTS,
        (
            _record(name, provenance[name], samples[row], cell)
            for name, models in results.items()
            for row in rows
            if (cell := _cell(models, *row)) is not None
        ),
    )
    stored = {"input": "/data/manifest.csv", "output": str(folder), "state": "complete"} | config
    run_config = RunConfig(metrics=list(metrics), provenance=provenance, **stored)
    (folder / CONFIG).write_text(run_config.model_dump_json(indent=2), encoding="utf-8")
    return folder


def write_large_run(folder, models=8, prompts=350, detail_bytes=0, seed=0):
    """All 14 metrics on three boards, with models of falling quality and some rows unscored."""
    random = np.random.default_rng(seed)
    padding = {"items": [{"reason": "x" * 80, "score": 4}] * (detail_bytes // 100)}

    def cell(score, luck, columns):
        if luck < 0.03:
            return "error" if luck < 0.01 else "output_missing"
        details = dict.fromkeys(columns, score) | padding
        return {"score": score, "details": details, "reason": "Most of what was asked is there."}

    metrics = {}
    for name, entry in catalogue().metrics.items():
        ease = random.normal(4, 0.5, prompts)
        metrics[name] = {}
        for model in range(models):
            scores = np.clip(random.normal(ease - 0.15 * model, 0.6), 1, 5).round(4).tolist()
            lucks = random.random(prompts) if model % 2 else np.ones(prompts)
            cells = [cell(*drawn, entry.columns) for drawn in zip(scores, lucks, strict=True)]
            metrics[name][f"model-{model}"] = cells
    return write_run(folder, metrics, boards=("board1", "board2", "board3"))


def metric_info(name, **fields):
    """What the catalogue says of the metric, with a made-up back end."""
    entry = (catalogue().metrics | catalogue().steps).get(name)
    known = entry.model_dump(include=set(MetricInfo.model_fields)) if entry else {}
    judge = "gemini:test" if entry and entry.judge else ""
    return MetricInfo(**known | {"backend": "test-backend", "judge": judge} | fields)


def _by_seed(cell):
    seeds = enumerate(cell) if isinstance(cell, list) else [("", cell)]
    return {str(seed): one for seed, one in seeds if one is not None}


def _cell(models, number, model, seed):
    cells = models.get(model, ())
    return _by_seed(cells[number]).get(seed) if number < len(cells) else None


def _sample(number, model, seed, boards, fields):
    defaults = {
        "sample_id": f"p{number}",
        "model_name": model,
        "board": boards[number % len(boards)] if boards else "",
        "prompt": f"Prompt {number}",
        "video_path": f"/data/{model}/p{number}{seed and '-'}{seed}.mp4",
        "seed": seed,
    }
    return Sample(**defaults | fields)


def _record(name, info, sample, cell):
    if isinstance(cell, str):
        code = Code.TOOL_FAILED if cell == "error" else Code(cell)
        status = "skipped" if code in SKIP_CODES else "error"
        fields = {"status": status, "code": code, "reason": f"Because of {code}."}
    else:
        given = cell if isinstance(cell, dict) else {"score": float(cell)}
        status = "done" if "output" in given else "scored"
        fields = {"status": status, "raw_score": given.get("score")} | given
    identity = sample.model_dump(include={"sample_id", "model_name", "seed", "board", "video_path"})
    return Record(metric=name, **identity | {"backend": info.backend, "judge": info.judge} | fields)


def _write_lines(path, values):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(value.model_dump_json() + "\n" for value in values)
