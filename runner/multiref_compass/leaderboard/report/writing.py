"""Writes the page, with its data inside it or, for a large run, beside it."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from metric_tools.storage.store import replacing
from multiref_compass.leaderboard import standings as ranking
from multiref_compass.leaderboard import write_tables
from multiref_compass.leaderboard.report.index import Index, as_record, report_folder
from multiref_compass.leaderboard.report.parts import Part, encoded, parts
from multiref_compass.leaderboard.report.summary import summary
from multiref_compass.pages.media import Bundle, InPlace, folders_named
from multiref_compass.runs.contents import SIDE_FILE, SIDE_FOLDER
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.output import held
from multiref_compass.runs.reader import is_run, load_scores, open_source
from multiref_compass.runs.record import RunConfig
from multiref_compass.stats.intervals import Test

REPORT = "report.html"
INLINE_BYTES = 4_000_000  # of the run's record; a browser reads all of a page before it is usable

_PAGE = Path(__file__).with_name("page")
_STYLES = ("../../../pages/base", "../../../pages/figures", "sample")
_SCRIPTS = (
    *("../../../pages/elements", "data", "format", "charts", "leaderboard", "metric", "samples"),
    *("trace", "findings", "sample", "run", "router"),
)


def write_report(
    folder: Path,
    standings: ranking.Standings | None = None,
    bundle: Path | None = None,
    *,
    make_copies: bool = True,
    test: Test = "bounded",
) -> Path:
    """Returns the page's path: in `report_folder`, or in `bundle`, with copies of the media.

    `standings` saves reading the results twice. It vouches that they have been checked.
    """
    source = open_source(folder)
    standings = standings or ranking.standings(load_scores(source), test)
    place = folder if bundle else report_folder(folder)
    with as_record(source) as record:
        return _write(place, record, source.config, standings, bundle, make_copies=make_copies)


def write_report_with(test: Test, folder: Path, bundle: Path | None = None) -> Path:
    """With another interval. The tables beside the page are written again, to agree with it."""
    if bundle or not is_run(folder):
        return write_report(folder, bundle=bundle, test=test)
    open_run(folder)  # no lock is left in a folder that is not a run
    with held(folder):
        return write_report(folder, write_tables(folder, test))


def _write(
    folder: Path,
    record: Path,
    config: RunConfig | None,
    standings: ranking.Standings,
    bundle: Path | None,
    *,
    make_copies: bool = True,
) -> Path:
    index = Index(record, standings)
    named = [*index.media_folders, *folders_named(config)]
    media = Bundle(folder, bundle, named) if bundle else InPlace(folder, named)
    if make_copies:
        media.make_playable(index.clips)
    page = (bundle or folder) / REPORT
    inline: Iterable[Part] = parts(index, media)
    _clear(page.with_name(SIDE_FOLDER))
    if index.size > INLINE_BYTES:
        _write_beside(page.with_name(SIDE_FOLDER), inline)
        inline = ()

    script = _joined(_SCRIPTS, "js")
    templates = Environment(
        loader=FileSystemLoader(_PAGE), autoescape=True, undefined=StrictUndefined
    )
    pieces = templates.get_template("page.html").generate(
        name=folder.resolve().name,
        caveats=media.shown(standings.notices),
        style=_joined(_STYLES, "css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        side_folder=SIDE_FOLDER,
        summary=_inert(encoded(summary(standings, config, index, media))),
        parts=((part.name, _inert(part.json)) for part in inline),
    )
    with replacing(page) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
    media.finish()
    return page


def _joined(names: Iterable[str], suffix: str) -> str:
    return "\n".join((_PAGE / f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)


def _inert(json: bytes) -> str:
    """JSON that cannot end its script element: only its strings can hold a `<`."""
    return json.replace(b"<", rb"\u003c").decode()


def _write_beside(side: Path, side_parts: Iterable[Part]) -> None:
    """As scripts, since a page on disk may load those but may not fetch files."""
    side.mkdir(exist_ok=True)
    for part in side_parts:
        text = part.json.replace(b"\\", b"\\\\").replace(b"'", b"\\'").translate(None, b"\r\n")
        with replacing(side / f"{part.name}.js") as file:
            file.writelines([b"document.currentScript.json = '", text, b"';\n"])


def _clear(side: Path) -> None:
    """Removes an earlier report's files, and nobody else's."""
    if side.is_symlink():
        side.unlink()
    elif side.is_dir():
        for path in list(side.iterdir()):
            if SIDE_FILE.fullmatch(path.name):
                path.unlink()
        if not any(side.iterdir()):
            side.rmdir()
