"""The table for a paper, in LaTeX and in Markdown. Users' text stays text in both."""

import re
import textwrap

from pylatexenc.latexencode import UnicodeToLatexEncoder

from icnsim.analysis.results import Results
from icnsim.analysis.tables import Cell, Labels, grid, labelled, remarks
from icnsim.text import in_columns

BOLD = "bold marks the best mean of each condition, among the schemes that can be ranked"

_encoder = UnicodeToLatexEncoder(
    replacement_latex_protection="braces-all", unknown_char_warning=False
)


def as_latex(results: Results, labels: Labels = None) -> str:
    """A `tabular` to `\\input`. It needs no package, and uses `booktabs` where that is loaded."""
    header, conditions, named = grid(results, labels)

    def cell(index: int, one: Cell) -> str:
        if index < named:
            return f"{{{_latex(one.text)}}}"  # After \\, a bare [ or * would be an argument.
        text = re.sub(r"(?<!\d)-(?=\d)", "$-$", one.text).replace("%", r"\%")
        text = text.replace("±", r"$\pm$")
        return rf"\textbf{{{text}}}" if one.best else text

    def heading(side: str, text: str) -> str:
        lines = r"\\".join(f"{{{_latex(line)}}}" for line in textwrap.wrap(text, 12))
        return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"

    sides = "l" * named + "r" * (len(header) - named)
    lines = [f"% {note}" for note in (labelled(results.name, labels), *_notes(results))]
    lines += [rf"\providecommand{{\{at}rule}}{{\hline}}" for at in ("top", "mid", "bottom")]
    lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule"]
    lines.append(" &\n".join(map(heading, sides, header, strict=True)) + r" \\")
    for rows in conditions:
        lines.append(r"\midrule")
        lines += [" & ".join(map(cell, range(len(row)), row, strict=True)) + r" \\" for row in rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def as_markdown(results: Results, labels: Labels = None) -> str:
    header, conditions, named = grid(results, labels)

    def cell(index: int, one: Cell) -> str:
        text = _markdown(one.text) if index < named else one.text
        return f"**{text}**" if one.best else text

    rows = [
        [*map(cell, range(len(row)), row, strict=True)] for lines in conditions for row in lines
    ]
    table = in_columns([*map(_markdown, header)], rows, named, "pipe")
    return "\n".join([table, "", *(f"- Note: {_markdown(note)}." for note in _notes(results)), ""])


def _notes(results: Results) -> list[str]:
    return [*remarks(results), *[BOLD] * any(row.baseline for row in results.rows)]


def _latex(text: str) -> str:
    """Also parts the pairs that TeX would join into a dash or a quotation mark."""
    pieces = re.split(r"(?<=[-`',!?])(?=[-`',])", text)
    return "{}".join(map(_encoder.unicode_to_latex, pieces))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
