"""Where a table starts, what separates its fields, and what its columns are called."""

import csv
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from icnsim.textfiles.file import COMMENT, File, Line, shorten

SPACE = " "  # As a separator: any run of spaces and tabs.
WHOLE_LINE = "\x1f"  # As a separator: none.
BRACKETS = str.maketrans("[]", "  ")
HEAD_LINES = 100
MOST_TITLES = 20
MOST_COLUMNS = 1000
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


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
        return title_notes(self.titles)


def title_notes(titles: Sequence[Line]) -> list[str]:
    return [f"line {line.number} skipped as a heading: {shorten(line.text)}" for line in titles]


def column_key(name: str) -> str:
    """`Size (bytes)` and `sizeBytes` are both `size_bytes`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text) is not None


def separator_of(lines: Sequence[Line]) -> str:
    """That of most rows, with no header to go by. Titles may fill the upper half of `lines`."""
    rows = [line.text for line in lines[len(lines) // 2 :]]
    separator = statistics.mode(map(_row_separator, reversed(rows)))
    return "\t" if separator == SPACE and _tabs_part_names(lines, rows) else separator


def _tabs_part_names(lines: Sequence[Line], rows: list[str]) -> bool:
    """Tabs alone separate if all rows have as many, and spaces stand in names like `New York`."""
    tabs = rows[-1].count("\t")
    if not tabs or any(row.count("\t") != tabs or re.search(r"\d \d", row) for row in rows):
        return False
    texts = [line.text for line in lines if line.text.count("\t") == tabs]
    ragged = len({len(text.split()) for text in texts}) > 1
    return (tabs > 1 or ragged) and any(re.search(r"[^\W\d] \w", text) for text in texts)


def _row_separator(text: str) -> str:
    """Beside tabs or semicolons, commas are decimal."""
    text = re.sub(r'"[^"]*"', "", text).rstrip()
    if ";" in text:
        return ";"
    return "," if "," in text and not re.search(r"[^,\s]\s*\t", text.strip()) else SPACE


def fields(text: str, separator: str) -> list[str]:
    """The stripped fields of one line, without empty ones at its end."""
    if separator == SPACE:
        text = " ".join(text.split())
    if '"' in text and separator != WHOLE_LINE and len(text) < csv.field_size_limit():
        found = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    else:
        found = text.split(separator)
    return trimmed([field.strip() for field in found])


def trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def head(file: File, comments: bool = False) -> list[Line]:
    lines = list(islice(file.lines(comments), HEAD_LINES))
    if not lines:
        raise file.error("the file is empty, or holds only comments")
    return lines


def find_header(file: File, score: Callable[[list[str]], int]) -> Layout | None:
    """The line whose column keys score highest, above 0. Only titles may stand before it.

    A comment counts if it stands right above a row of its width, as NumPy writes a header.
    """
    lines = head(file, comments=True)
    best, found = 0, None
    titles: list[Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        comment = COMMENT.match(line.text)
        for separator in (",", ";", "\t", "|", SPACE):
            names = fields(line.text.lstrip("#/ "), separator)
            below = fields(following.text, separator) if following else names
            points = score([column_key(name) for name in names])
            if len(names) == 1 and separator not in line.text:
                separator = ","
            if points == 1 and any(_could_be_row(t.text, separator, len(names)) for t in titles):
                continue  # One known word among rows is a value.
            if (comment or separator == SPACE) and len(below) != len(names):
                continue
            if separator == SPACE and 2 * points <= len(names):  # A sentence.
                continue
            rank = points and 2 * points + (not comment)
            if rank > best:
                best, found = rank, (separator, names, line.number, tuple(titles))
        if not comment:
            first_field = re.split("[,;\t]", line.text)[0]
            if len(titles) == MOST_TITLES or (
                first_field and all(map(is_number, first_field.split()))
            ):
                break
            titles.append(line)
    if found is None:
        return None
    separator, names, number, above = found
    return Layout(separator, _column_names(file, names, number), number, True, above)


def _could_be_row(text: str, separator: str, width: int) -> bool:
    row = fields(text, separator)
    return len(row) == width and not re.search("[ =]", row[0])


def _column_names(file: File, names: list[str], line: int) -> tuple[str, ...]:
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
    separator = separator or separator_of(lines)
    rows = [fields(line.text, separator) for line in lines]
    middle = min(len(rows) // 2, MOST_TITLES)
    body = [row for row in rows[middle:] if row and row != ["*"]]
    start = next((at for at in range(middle) if not _is_title(rows[at], body)), middle)
    names = _column_names(file, [""] * max(len(rows[start]), 1), lines[start].number)
    return Layout(separator, names, lines[start].number - 1, False, lines[:start], brackets)


def _is_title(row: list[str], body: list[list[str]]) -> bool:
    """It starts with a word, and differs in kind from the rows below."""
    if not row or not body:
        return not row
    if not re.match(r"\W*[^\W\d]", " ".join(row)):
        return False
    widths = {len(each) for each in body}
    if widths == {len(row)} == {1}:
        return all(is_number(each[0]) for each in body)
    recurring = set(row) & {field for each in body for field in each}
    numeric = [
        at for at in range(min(widths)) if 2 * sum(is_number(r[at]) for r in body) > len(body)
    ]
    if 0 in numeric:
        words = 2 * sum(map(is_number, row)) < len(row)
        return len(row) not in widths or (words and all(map(is_number, recurring)))
    if recurring:
        return False
    return len(row) not in widths or (
        bool(numeric) and not any(NUMBER.match(row[at]) for at in numeric)
    )
