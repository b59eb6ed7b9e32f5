"""Tables and paragraphs as LaTeX."""

import re
import textwrap
from collections.abc import Sequence

from venire.analytics.report.text import without_bidi_marks

ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[]*"},  # would be read as options of a line break
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "\u00a0": "~",
        "−": "$-$",
        "—": r"\textemdash{}",
        "†": r"\dag{}",
        "α": r"$\alpha$",
        "ε": r"$\varepsilon$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
    }
)
ROWS_ON_A_PAGE = 20


def escape(text: str) -> str:
    return without_bidi_marks(text).translate(ESCAPES).replace("--", "-{}-{}")


def cell(text: str, mark: str = "", below: str = "") -> str:
    """Writes a cell. `mark` points at a note, and `below` is a second, smaller line."""
    first = escape(text) + (rf"\textsuperscript{{{mark}}}" if mark else "")
    if not below:
        return first
    lines = rf"{first}\\{{\scriptsize {escape(below)}}}"
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"


def _heading(text: str) -> str:
    lines = [escape(line) for line in textwrap.wrap(text, 12, break_long_words=False)]
    stacked = r"\\".join(lines)
    return rf"\shortstack{{{stacked}}}" if len(lines) > 1 else stacked


def table(caption: str, alignment: str, header: Sequence[str], rows: list[list[str]]) -> str:
    """Writes a table whose `rows` hold what `cell` returns."""
    head = [r"\toprule", " & ".join(map(_heading, header)) + r" \\", r"\midrule"]
    body = [*(" & ".join(row) + r" \\" for row in rows), r"\bottomrule"]
    title = rf"\caption{{{escape(caption)}}}"
    if len(rows) > ROWS_ON_A_PAGE:
        packages = "booktabs,longtable"
        start = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{alignment}}}"]
        repeated = [title + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
        lines = [*start, *repeated, *body, r"\end{longtable}}"]
    else:
        packages = "booktabs,graphicx"
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        lines = [r"\begin{table}", r"\centering", title, shrink]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", *head, *body, r"\end{tabular}}"]
        lines.append(r"\end{table}")
    needs = [rf"% Needs \usepackage{{{packages}}}"]
    if len(rows) > ROWS_ON_A_PAGE and len(header) > 6:
        needs.append("% A table this long cannot shrink to fit: put it on landscape pages.")
    if re.search("[^\x00-\u017f]", "".join(lines)):
        needs.append("% and XeLaTeX or LuaLaTeX, with a font for the names that are not in Latin.")
    return "\n".join([*needs, *lines, ""])
