"""Makes names into LaTeX, and a file that can be both input and compiled by itself."""

import re
import string
from collections.abc import Iterable

from multiref_compass.leaderboard.markup import one_line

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
