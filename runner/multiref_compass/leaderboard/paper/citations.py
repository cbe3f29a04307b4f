"""BibTeX entries. They hold only what we know, so none has authors, a full title or a year."""

import re

from multiref_compass.leaderboard.paper.tex import latex
from multiref_compass.runs.record import RunConfig

TOOLKIT = "multiref-compass"
# By a run's `protocol`: its name, and where it is published.
PROTOCOLS = {
    "multiref": ("MultiRef-Compass", "Data set zxhhhhhh/MultiRef-Compass on Hugging Face"),
    "vgif": ("VGIF-Score", "arXiv:2607.13527"),
    "autobench": ("VideoAutoBench", "arXiv:2411.13281"),
}


def bibliography(config: RunConfig) -> str:
    entries = {TOOLKIT: f"Software, release {config.release}"}
    if config.protocol in PROTOCOLS:
        entries.update([PROTOCOLS[config.protocol]])
    for info in config.provenance.values():
        for path, file in info.weights.items():
            revision = f", revision {file.revision[:12]}" * bool(file.revision)
            entries.setdefault(repository(path), f"Model weights{revision}")
    written = {key_of(name): _entry(name, where) for name, where in entries.items()}
    note = "% Add the authors, full titles and years from each source: the run does not hold them."
    return "".join([note, "\n", *written.values()])


def repository(path: str) -> str:
    """Of OWNER/REPO/FILE."""
    return "/".join(path.split("/")[:2])


def key_of(name: str) -> str:
    """BibTeX ignores case, and the protocol's name differs from ours by nothing else."""
    return (
        "multiref-compass-toolkit" if name == TOOLKIT else re.sub(r"[^a-z0-9]+", "-", name.lower())
    )


def _entry(name: str, where: str) -> str:
    fields = {"key": key_of(name), "title": f"{{{_plain(name)}}}", "howpublished": _plain(where)}
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return f"\n@misc{{{key_of(name)},\n{lines}}}\n"


def _plain(text: str) -> str:
    """BibTeX counts even escaped braces, and reads only ASCII."""
    return latex(re.sub(r"[^ -z]", "?", text))
