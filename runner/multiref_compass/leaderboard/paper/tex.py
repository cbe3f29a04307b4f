"""Writes LaTeX: names as text, a table's columns in bands and floats, and a whole file."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from multiref_compass.leaderboard.markup import one_line, title
from multiref_compass.stats.intervals import Interval

COLUMNS_A_BAND = 10
# Counted in rows of a table, so that a float fits on a page of 20 cm.
ROWS_A_FLOAT = 34
HEADER_ROWS = 4
CHARACTERS_A_ROW = 130  # of the notes, which are set small
FLOATS_WAITING = 10  # LaTeX stops if too many wait for a page

NO_FIGURE = "--"
_GROUP_TITLES = {"audio_video_consistency": "Audio-Video Consistency", "": "Other Metrics"}

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # arguments of a \\ before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
}
# What pdfLaTeX can set with no further package.
_SAFE = frozenset(
    string.printable + "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ–—‘’“”"
)
_LIGATURE = re.compile(r"([-'])(?=\1)")
_UNICODE = r"\multirefchar"
_UNICODE_RULE = (
    r"% pdfLaTeX shows a character that it cannot set by its number; XeLaTeX and LuaLaTeX set it.",
    rf"\providecommand{{{_UNICODE}}}[2]{{\ifdefined\Umathcode #1\else[U+#2]\fi}}",
)


@dataclass(frozen=True)
class Column:
    group: str
    heading: str
    cells: Sequence[str]  # one for each row
    below: Sequence[str] = ()  # a second, smaller line for each row; or none


@dataclass(frozen=True)
class _Band:
    text: str
    height: int  # in rows


def heading(name: str, marks: str = "", better: str | None = "higher") -> str:
    """A word to a line, with the arrow last."""
    words = re.sub(r"^Lse (.)$", r"LSE-\1", title(name)).replace("Vgif", "VGIF").split()
    arrow = {"higher": r"$\uparrow$", "lower": r"$\downarrow$", None: ""}[better]
    lines = r" \\ ".join(map(latex, words))
    raised = rf"\textsuperscript{{{marks}}}" * bool(marks)
    return rf"\scriptsize\shortstack{{{lines}{raised}\strut\,{arrow}}}"


def with_interval(figure: str, ends: Interval | None, *, bold: bool = False) -> str:
    low, high = (f"{ends.low:z.2f}", f"{ends.high:z.2f}") if ends else ("", "")
    return with_scripts(figure, low, high, bold=bold)


def with_scripts(figure: str, lower: str, upper: str, *, bold: bool = False) -> str:
    """All three are in math mode."""
    shown = rf"\mathbf{{{figure}}}" if bold else figure
    return f"${shown}_{{{lower}}}^{{{upper}}}$" if lower or upper else f"${shown}$"


def floats(
    corner: str, labels: Sequence[str], columns: Sequence[Column], caption: str, notes: str
) -> str:
    """As many as it takes. The first has the caption, and the last the notes."""
    bands = [band for own in _side_by_side(columns) for band in _bands(corner, labels, own)]
    bands.append(_Band("", -(-len(notes) // CHARACTERS_A_ROW)))  # room for the notes
    pages: list[list[_Band]] = [[]]
    for band in bands:
        if pages[-1] and sum(b.height for b in pages[-1]) + band.height > ROWS_A_FLOAT:
            pages.append([])
        pages[-1].append(band)

    lines = []
    for number, page in enumerate(pages, 1):
        tables = " \\\\\n".join(band.text for band in page if band.text)
        lines += [r"\begin{table*}[tp]", r"\centering"]
        if number == 1:
            lines.append(rf"\caption{{{caption}}}")
        else:
            lines.append(r"{\small Table \thetable, continued.\par}")
        if tables:  # in one box, so that the bands shrink alike
            lines += [
                r"\smallskip\small\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.25}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *(r"\begin{tabular}{@{}c@{}}", tables, r"\end{tabular}}"),
            ]
        if notes and number == len(pages):
            lines += [r"\par\smallskip\parbox{\linewidth}{\footnotesize\raggedright", notes + "}"]
        lines += [r"\end{table*}", *([r"\clearpage"] * (number % FLOATS_WAITING == 0))]
    return "\n".join(lines)


def _side_by_side(columns: Sequence[Column]) -> list[list[Column]]:
    """A group is split only if it is wider than a band."""
    bands: list[list[Column]] = []
    for _, members in groupby(columns, lambda column: column.group):
        own = list(members)
        for start in range(0, len(own), COLUMNS_A_BAND):
            part = own[start : start + COLUMNS_A_BAND]
            if not bands or len(bands[-1]) + len(part) > COLUMNS_A_BAND:
                bands.append([])
            bands[-1] += part
    return bands


def _bands(corner: str, labels: Sequence[str], columns: list[Column]) -> Iterator[_Band]:
    rows = [_rows(label, place, columns) for place, label in enumerate(labels)]
    step = (ROWS_A_FLOAT - HEADER_ROWS) // max(map(len, rows), default=1)
    for start in range(0, len(rows), step):
        body = [line for own in rows[start : start + step] for line in own]
        lines = [
            rf"\begin{{tabular}}{{@{{}}l{'c' * len(columns)}@{{}}}}",
            *(r"\toprule", *_header(corner, columns), r"\midrule", *body),
            *(r"\bottomrule\addlinespace", r"\end{tabular}"),
        ]
        yield _Band("\n".join(lines), HEADER_ROWS + len(body))


def _header(corner: str, columns: list[Column]) -> list[str]:
    titles, rules, first = [""], "", 2
    for group, members in groupby(columns, lambda column: column.group):
        width = len(list(members))
        name = _GROUP_TITLES.get(group) or latex(title(group))
        titles.append(rf"\multicolumn{{{width}}}{{c}}{{{name}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}"
        first += width
    return [_row(titles), rules, _row([corner, *(column.heading for column in columns)])]


def _rows(label: str, place: int, columns: list[Column]) -> list[str]:
    row = _row([label, *(column.cells[place] for column in columns)])
    below = [column.below[place] if column.below else "" for column in columns]
    if not any(below):
        return [row]
    return [row + "[-3pt]", _row(["", *(text and rf"\scriptsize {text}" for text in below)])]


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def latex(text: str) -> str:
    escaped = (
        _ESCAPES.get(c, c) if c in _SAFE else f"{_UNICODE}{{{c}}}{{{ord(c):04X}}}"
        for c in one_line(text)
    )
    return _LIGATURE.sub(r"\1\\kern0pt", "".join(escaped))


def sentences(parts: Iterable[str]) -> str:
    """One to a line. A blank line would end the paragraph."""
    return "\n".join(filter(None, parts))


def tex_file(body: str, ending: str = "") -> str:
    """`ending` is set only where the file is compiled by itself."""
    lines = [
        r"% Compile it as it is, or \input it after \usepackage{booktabs,graphicx}.",
        # \begin{document} switches \@nodocument off.
        r"\expandafter\ifx\csname @nodocument\endcsname\relax\else",
        r"  \documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs,graphicx}",
        rf"  \def\multirefend{{{ending}\end{{document}}}}\def\multirefbegin{{\begin{{document}}}}",
        r"  \expandafter\multirefbegin\fi",
        *(_UNICODE_RULE if _UNICODE in body else ()),
        body,
        r"\csname multirefend\endcsname",
    ]
    return "\n".join(lines) + "\n"
