"""Where a table starts, what separates its fields, and what its columns are called."""

import csv
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from icnsim.textfiles.file import COMMENT, File, Line, shorten
from icnsim.units import NUMBER

SPACE = " "  # As a separator: any run of spaces and tabs.
WHOLE_LINE = "\x1f"  # As a separator: none.
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "::": "::", "space": SPACE}
BY_SUFFIX = {".csv": (",", ";"), ".tsv": ("\t",), ".tab": ("\t",)}
BRACKETS = str.maketrans("[]", "  ")
HEAD_LINES = 100
MOST_TITLES = 20
MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Layout:
    """Rows start after `line`, which is the header's if there is one."""

    separator: str
    columns: tuple[str, ...]
    line: int
    header: bool = False
    titles: Sequence[Line] = ()
    brackets: bool = False  # Square brackets count as spaces.

    @property
    def notes(self) -> list[str]:
        return [f"line {at} skipped as a heading: {shorten(text)}" for at, text in self.titles]

    @property
    def heading(self) -> list[str]:
        """The fields of the last title, if it has one for each column."""
        names = fields(self.titles[-1].text, self.separator) if self.titles else []
        return names if len(names) == len(self.columns) else []


def column_key(name: str) -> str:
    """`Size (bytes)` and `sizeBytes` are both `size_bytes`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text) is not None


def fields(text: str, separator: str) -> list[str]:
    """The stripped fields of one line, without empty ones at its end."""
    if separator == SPACE:
        text = " ".join(text.split())
    if '"' in text and quotes(separator) and len(text) < csv.field_size_limit():
        found = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    else:
        found = text.split(separator)
    return trimmed([field.strip() for field in found])


def quotes(separator: str) -> bool:
    """Whether fields may be quoted."""
    return len(separator) == 1 and separator != WHOLE_LINE


def trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def head(file: File, comments: bool = False, count: int = HEAD_LINES) -> list[Line]:
    lines = list(islice(file.lines(comments), count))
    if not lines:
        raise file.error("the file is empty, or holds only comments")
    return lines


def find_header(
    file: File, score: Callable[[list[str]], int], separator: str | None = None
) -> Layout | None:
    """The line whose column keys score highest, above 0. It fixes the separator too.

    Only titles may stand before it. A comment counts if it stands right above a row of its width,
    as NumPy writes a header.
    """
    lines = head(file, comments=True)
    best, found = 0, None
    titles: list[Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        comment = COMMENT.match(line.text)
        for mark in [separator] if separator else SEPARATORS.values():
            names = fields(line.text.lstrip("#/ "), mark)
            points = score([column_key(name) for name in names])
            fits = following is None or len(fields(following.text, mark)) == len(names)
            if not points or ((comment or mark == SPACE) and not fits):
                continue
            if points == 1 and any(_could_be_row(text, mark, len(names)) for _, text in titles):
                continue  # One known word among rows is a value.
            is_sentence = mark == SPACE and not separator and 2 * points <= len(names)
            if (rank := 2 * points + (not comment)) > best and not is_sentence:
                best, found = rank, (mark, names, line.number, tuple(titles))
        if not comment:
            if len(titles) == MOST_TITLES or re.match(r"[-+.\d\s]+([,;\t|]|$)", line.text):
                break
            titles.append(line)
    if found is None:
        return None
    mark, names, number, above = found
    return Layout(mark, column_names(file, names, number), number, True, above)


def _could_be_row(text: str, separator: str, width: int) -> bool:
    row = fields(text, separator)
    return len(row) == width and not re.search("[ =]", row[0])


def column_names(file: File, names: list[str], line: int) -> tuple[str, ...]:
    if len(names) > MOST_COLUMNS:
        raise file.error(f"more than the limit of {MOST_COLUMNS:,} columns", line)
    names = [name if column_key(name) else f"column {at}" for at, name in enumerate(names, 1)]
    keys = [column_key(name) for name in names]
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1:
            raise file.error(f"the column {shorten(name)} appears twice", line)
    return tuple(names)


def bare(text: str, brackets: bool) -> str:
    """Text that has no header, without `# remarks` after its rows, and perhaps without brackets."""
    text = re.sub(r"(?<=[ \t])# .*", "", text) if "#" in text else text
    if brackets and "]" in text:  # `[245, 623] 2` has no comma before its last field.
        text = re.sub(r"(,[^,\]\n]*)\][ \t]*(?=\d)", r"\1,", text)
    return text.translate(BRACKETS) if brackets else text


def without_header(file: File, separator: str | None = None, brackets: bool = False) -> Layout:
    """Columns are called `column 1` and so on. Lines of words above the rows are titles."""
    lines = [Line(number, bare(text, brackets)) for number, text in head(file)]
    middle = min(len(lines) // 2, MOST_TITLES)
    separator = separator or _only_separator(file, lines[middle:])
    rows = [fields(line.text, separator) for line in lines]
    body = [row for row in rows[middle:] if row and row != ["*"]]
    start = next((at for at in range(middle) if not _is_title(rows[at], body)), middle)
    names = column_names(file, [""] * max(len(rows[start]), 1), lines[start].number)
    return Layout(separator, names, lines[start].number - 1, False, lines[:start], brackets)


def _only_separator(file: File, lines: list[Line]) -> str:
    """The suffix's, or else the one that parts most rows. Of several, one may give only numbers."""
    texts = [re.sub(r'"[^"]*"', "...", text) for _, text in lines]
    readings = {mark: [fields(text, mark) for text in texts] for mark in SEPARATORS.values()}
    readings = {mark: rows for mark, rows in readings.items() if _parts(rows, mark)}
    marks = [mark for mark in readings if mark in BY_SUFFIX.get(file.suffix, ())] or [*readings]
    if len(marks) > 1:
        marks = [m for m in marks if all(is_number(f) for f in readings[m][-1])] or marks
    if "," in marks and any(_commas_are_decimal(readings[m]) for m in marks if m != ","):
        marks.remove(",")
    if len({str(readings[mark]) for mark in marks}) > 1:
        choices = "; ".join(
            f"FILE:separator={name} gives {', '.join(map(shorten, readings[mark][0][:4]))}"
            for name, mark in SEPARATORS.items()
            if mark in marks
        )
        whole = "FILE:format=id-per-line takes the whole line"
        raise file.error(f"the separator is ambiguous: {choices}; {whole}", lines[0].number)
    return marks[0] if marks else SPACE


def _parts(rows: list[list[str]], mark: str) -> bool:
    """Most rows have the same number of fields. No field holds a tab, or a padded separator."""
    width = statistics.mode(map(len, rows))
    if width < 2 or 2 * sum(len(row) == width for row in rows) <= len(rows):
        return False
    stray = r"[,;|]$" if mark == SPACE else "\t"
    return not any(re.search(stray, field) for field in rows[0])


def _commas_are_decimal(rows: list[list[str]]) -> bool:
    return all(is_number(field) for row in rows for field in row if "," in field)


def _is_title(row: list[str], body: list[list[str]]) -> bool:
    """It starts with a word, and has another width than the rows, or words above their numbers."""
    if not row or not body or not re.match(r"\W*[^\W\d]", " ".join(row)):
        return not row
    if all(len(each) != len(row) for each in body):
        return True
    numeric = [
        at for at, cells in enumerate(zip(*body, strict=False)) if all(map(is_number, cells))
    ]
    return bool(numeric) and 2 * sum(is_number(row[at]) for at in numeric) < len(numeric)
