"""Writes the page, with its data inside it or, for a large run, beside it."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from metric_tools.storage.store import replacing
from multiref_compass.leaderboard import standings as ranking
from multiref_compass.leaderboard import write_tables
from multiref_compass.leaderboard.report.data import Part, encoded, notes, parts, summary
from multiref_compass.leaderboard.report.index import Index, as_record, report_folder
from multiref_compass.pages import write_page
from multiref_compass.pages.media import Bundle, Media, folders_named
from multiref_compass.runs.contents import SIDE_FILE, SIDE_FOLDER
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.output import held
from multiref_compass.runs.ownership import Owner
from multiref_compass.runs.reader import is_run, load_scores, open_source
from multiref_compass.stats.intervals import Test

REPORT = "report.html"
INLINE_BYTES = 4_000_000  # of the run's record; a browser reads all of a page before it is usable

_TEMPLATE = Path(__file__).with_name("page") / REPORT
_TITLE = " · multiref-compass</title>".encode()  # near the start of every release's report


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
    if not bundle:
        folder = report_folder(folder)
        _refuse_foreign(folder, is_run=source.config is not None)
    page = (bundle or folder) / REPORT
    with as_record(source) as record:
        index = Index(record, standings)
        named = [*index.media_folders, *folders_named(source.config)]
        media = Bundle(folder, bundle, named) if bundle else Media(folder, named)
        if make_copies:
            media.make_playable(index.clips)
        inline: Iterable[Part] = parts(index, media)
        _clear(page.with_name(SIDE_FOLDER))
        if index.size > INLINE_BYTES:
            _write_beside(page.with_name(SIDE_FOLDER), inline)
            inline = ()

        opening = Part("summary", encoded(summary(standings, source.config, index, media)))
        said = notes(standings, media)
        write_page(
            page,
            _TEMPLATE,
            name=folder.resolve().name,
            caveats=list(said),
            links=said,
            data=chain([opening], inline),
        )
    media.finish()
    return page


def write_report_with(test: Test, folder: Path, bundle: Path | None = None) -> Path:
    """With another interval. The tables beside the page are written again, to agree with it."""
    if bundle or not is_run(folder):
        return write_report(folder, bundle=bundle, test=test)
    open_run(folder)  # no lock is left in a folder that is not a run
    with held(folder):
        return write_report(folder, write_tables(folder, test))


def _refuse_foreign(folder: Path, *, is_run: bool) -> None:
    """A run owns the page's name. In a folder of CSV tables, the page is known by its title."""
    ours = [] if (folder / SIDE_FOLDER).is_symlink() else [SIDE_FOLDER]
    if (folder / REPORT).is_file():
        with (folder / REPORT).open("rb") as page:
            ours += [REPORT] * (is_run or _TITLE in page.read(2**12))
    Owner("report", "place with --bundle").refuse_foreign(folder, (REPORT, SIDE_FOLDER), ours)


def _write_beside(side: Path, side_parts: Iterable[Part]) -> None:
    """As scripts, since a page on disk may load those but may not fetch files."""
    side.mkdir(exist_ok=True)
    for part in side_parts:
        text = part.json.replace(b"\\", b"\\\\").replace(b"'", b"\\'").translate(None, b"\r\n")
        with replacing(side / f"{part.name}.js") as file:
            file.writelines([b"document.currentScript.json = '", text, b"';\n"])


def _clear(side: Path) -> None:
    """Removes an earlier report's files, and nobody else's."""
    if side.is_dir():
        for path in list(side.iterdir()):
            if SIDE_FILE.fullmatch(path.name):
                path.unlink()
        if not any(side.iterdir()):
            side.rmdir()
