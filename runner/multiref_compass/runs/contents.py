"""Which files in a run folder are the run's own. Any other is the user's, and is never touched."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from multiref_compass.files.sheets.text import read_bytes
from multiref_compass.runs.ownership import begins_with
from multiref_compass.runs.record import RunConfig

CONFIG = "run_config.json"
SAMPLES = "samples.jsonl"
RESULTS = "results.jsonl"
MANIFEST = "input_manifest.csv"
CHECKLISTS = "checklists.json"
PASTE_STEP = "paste_artifact"
PASTE_TABLE = "metrics/entity_fidelity/paste_artifact_per_sample.csv"
SIDE_FOLDER = "report_data"
SIDE_FILE = re.compile(r"(scores|columns|prompts)-\d+\.js")
# Release 0.1.0 wrote none of these, so they are known by how they begin, and not by their names.
PAIRS, METHODS = "leaderboard_pairs.tex", "leaderboard_methods.tex"
BIBLIOGRAPHY = "leaderboard_methods.bib"
PAPER_FILES = (PAIRS, METHODS, BIBLIOGRAPHY)
PAPER_MARK = "% Written by multiref-compass."

MAX_CONFIG_BYTES = 32 * 2**20
MAX_LINE_BYTES = 128 * 2**20  # of the samples and the results

_OF_A_RUN = (
    *(SAMPLES, RESULTS, MANIFEST, "report.html"),
    *("leaderboard.csv", "leaderboard.md", "leaderboard.tex"),
)
_OF_A_METRIC = ("per_sample.csv", "model_summary.csv", "ranking.md", "details.json")
_OF_VGIF = ("diagnostics.csv", "diagnostics.md", "questions.csv")
_ARTIFACT = re.compile(rb'"(artifacts/[0-9a-f]{32}\.(?:png|jpg))"')


def config_bytes(folder: Path) -> bytes:
    return read_bytes(folder / CONFIG, MAX_CONFIG_BYTES)


def files(folder: Path, config: RunConfig) -> list[str]:
    """All but its config. The pictures come before the results, which alone list them."""
    return [*loose_files(folder), *logs(config), *fixed_files(config), CHECKLISTS]


def loose_files(folder: Path) -> set[str]:
    """The pictures, the data of a large report, and the files for a paper."""
    side = (path.name for path in (folder / SIDE_FOLDER).glob("*.js"))
    data = {f"{SIDE_FOLDER}/{name}" for name in side if SIDE_FILE.fullmatch(name)}
    paper = {name for name in PAPER_FILES if begins_with(folder / name, PAPER_MARK)}
    return artifacts(folder) | data | paper


def foreign_paper_files(folder: Path) -> list[str]:
    found = (name for name in PAPER_FILES if os.path.lexists(folder / name))
    return [name for name in found if not begins_with(folder / name, PAPER_MARK)]


def fixed_files(config: RunConfig) -> set[str]:
    """Those whose names are known before the run starts, less its config and its checklists."""
    tables = (*_OF_A_METRIC, *(_OF_VGIF if config.protocol == "vgif" else ()))
    metrics = filter(is_plain_name, config.metrics)
    names = {*_OF_A_RUN, *(f"metrics/{metric}/{table}" for metric in metrics for table in tables)}
    return names | {PASTE_TABLE} if PASTE_STEP in config.provenance else names


def artifacts(folder: Path) -> set[str]:
    """The pictures that the results name. They are searched as text, so damage does no harm."""
    with suppress(FileNotFoundError), (folder / RESULTS).open("rb") as file:
        lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")
        return {name.decode() for line in lines for name in _ARTIFACT.findall(line)}
    return set()


def logs(config: RunConfig) -> set[str]:
    names = config.logs
    if names is None:  # release 0.1.0 lists none, and numbers its workers from 1
        tools = {log_stem(info.tool) for info in config.provenance.values() if info.tool}
        names = [
            f"{tool}-{n + 1}.log" for tool in tools for n in range(config.work.workers_started)
        ]
    return {f"logs/{name}" for name in names if is_plain_name(name)}


def log_stem(program: str) -> str:
    return re.sub(r"[^\w.-]", "_", program)


def is_plain_name(name: str) -> bool:
    """A run folder may come from someone else, so a name in it must not lead out of it."""
    return name not in ("", "..") and Path(name).name == name
