"""The delimited text that edge lists and matrices share: its separator, rows and numbers."""

import csv
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from icnsim.errors import InputError
from icnsim.textfiles.file import File, Line, shorten
from icnsim.topology.formats.lines import is_number, limited
from icnsim.units import MILLISECONDS, NUMBER

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
HEAD_LINES = 100
MOST_TITLES = 20
COMMENT = re.compile(r"\s*(?!#(N/A|[A-Z/0]+[!?]))(#|//|% |%%)")  # `#REF!` is a spreadsheet's.
QUOTED = r'"[^"]*"'
REMARK = re.compile(rf"({QUOTED})|[ \t]# .*")
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Row(NamedTuple):
    number: int
    fields: list[str]


def separator_named(file: File, name: str | None) -> str | None:
    if name is not None and name not in (*SEPARATORS, *SEPARATORS.values()):
        raise file.error(f"unknown separator {name!r} (choose from: {', '.join(SEPARATORS)})")
    return name and SEPARATORS.get(name, name)


def split(text: str, separator: str) -> list[str]:
    """Stripped fields, without empty ones at the end. A space stands for any run of blanks."""
    if '"' in text and len(text) < csv.field_size_limit():
        if separator == " ":
            text = re.sub(rf"({QUOTED})|\s+", lambda found: found[1] or " ", text.strip())
        found = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    elif separator == " ":
        return text.split()
    else:
        found = text.split(separator)
    fields = [field.strip() for field in found]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def without_remark(text: str) -> str:
    return REMARK.sub(r"\1", text) if "# " in text else text


class Table:
    """With `skip`, the user has said where the table starts, and no title is looked for."""

    def __init__(self, file: File, separator: str | None, skip: int | None) -> None:
        self.file, self.separator, self.exact = file, separator or "", skip is not None
        self.lines: list[Line] = []
        self.comments: list[Line] = []
        for line in _joined(file, limited(file, comments=True)):
            if line.number > (skip or 0):
                (self.comments if COMMENT.match(line.text) else self.lines).append(line)
        if not self.lines:
            raise file.error("the file is empty, or holds only comments")
        self._marks: set[str] = set()
        self._doubtful: Row | None = None

    def rows(self, lines: Iterable[Line], remarks: bool = True) -> Iterator[Row]:
        for number, text in lines:
            yield Row(number, split(without_remark(text) if remarks else text, self.separator))

    def find_separator(self) -> None:
        """The one that parts the rows. Titles may fill the upper half of the first lines."""
        if self.separator:
            return
        head = self.lines[:HEAD_LINES]
        sample = [without_remark(text).strip(" []") for _, text in head[len(head) // 2 :]]
        found = [mark for mark in SEPARATORS.values() if _parts(sample, mark)]
        own = {".tsv": "\t", ".csv": ",;\t"}.get(self.file.suffix, "")
        found = [mark for mark in found if mark in own] or found
        if any(mark != "," and _has_decimal_commas(sample, mark) for mark in found):
            found = [mark for mark in found if mark != ","]
        fitting = [mark for mark in found if _fits(sample, mark)]
        valued = [mark for mark in fitting if len(split(sample[-1], mark)) > 2]
        if len(found) > 1 and (" " not in fitting or set(valued) - {" "}):  # Names hold spaces.
            found, fitting = ([mark for mark in each if mark != " "] for each in (found, fitting))
        if len(fitting) == 1 and fitting[0] in valued:
            found = fitting
        if len(found) > 1:
            readings = "; ".join(
                f"FILE:separator={name} gives {split(sample[-1][:80], mark)[:4]}"
                for name, mark in SEPARATORS.items()
                if mark in found
            )
            raise self.file.error(
                f"the separator is ambiguous: {readings}. If none is right, use one separator only",
                head[-1].number,
            )
        self.separator = found[0] if found else " "

    def decimal(self, text: str, line: int) -> str:
        """A number with a decimal point. `1.200` could be 1200 if others have a decimal comma."""
        if not (number := NUMBER.match(text)):
            return text
        self._marks.update(mark for mark in ".," if mark in number[0])
        if self._doubtful is None and THOUSANDS.fullmatch(number[0]):
            self._doubtful = Row(line, [text])
        if self._doubtful and len(self._marks) > 1:
            raise self.ambiguous(self._doubtful.fields[0], self._doubtful.number)
        return text.replace(",", ".", 1) if self.separator == ";" else text

    def ambiguous(self, text: str, line: int) -> InputError:
        advice = "write decimal points only, and no thousands separator"
        return self.file.error(f"{shorten(text)} is ambiguous: {advice}", line)

    def delay_unit(self, start: int) -> str:
        """That of a title or comment such as `Delays in us` above the line `start`, or ms."""
        units = "|".join(unit for unit in (*MILLISECONDS, "\u00b5s") if unit != "min")
        stated = rf"(?i:delay|latenc)\w*(?: are| is)?(?: in |[_ ]?[(\[])({units})\b"
        above = sorted(self.lines[:MOST_TITLES] + self.comments[:HEAD_LINES])
        found = (re.search(stated, text) for number, text in above if number < start)
        return next((unit[1] for unit in found if unit), "ms")

    def title_notes(self, count: int) -> list[str]:
        titles = self.lines[:count]
        return [f"line {number} skipped as a heading: {shorten(text)}" for number, text in titles]


def _joined(file: File, lines: Iterator[Line]) -> Iterator[Line]:
    """A quoted field may run over several lines."""
    opened = re.compile(r'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
    for number, text in lines:
        if '"' in text and text.count('"') % 2 and opened.search(text) and not COMMENT.match(text):
            parts = [text]
            for line in lines:
                parts.append(line.text)
                if line.text.count('"') % 2:
                    break
            else:
                raise file.error("a quoted field does not end", number)
            text = "\n".join(parts)
        yield Line(number, text)


def _parts(sample: list[str], mark: str) -> bool:
    """Whether it stands between the values of most rows. Blanks beside another are padding."""
    solid = {" ": r"[^\s,;|] +[^\s,;|]", "\t": r"[^\s,;|] *\t\s*[^\s,;|]"}
    between = solid.get(mark, rf"\{mark}\s*[^\s\{mark}]")
    rows = sum(bool(re.search(between, re.sub(QUOTED, "x", text))) for text in sample)
    return 2 * rows > len(sample) or (mark == " " and _mixes_blanks(sample, rows))


def _mixes_blanks(sample: list[str], spaced: int) -> bool:
    """Some rows have spaces where others have tabs."""
    return spaced > 0 and len({len(text.split()) for text in sample}) == 1


def _has_decimal_commas(sample: list[str], mark: str) -> bool:
    rows = [split(text, mark) for text in sample]
    numbers = (NUMBER.match(field) for row in rows for field in row if "," in field)
    later = any("," in field for row in rows for field in row[1:]) or mark != " "
    return later and all(number and "," not in number.string[number.end() :] for number in numbers)


def _fits(sample: list[str], mark: str) -> bool:
    """Rows of one width, mostly with numbers after their first two fields."""
    rows = [split(text, mark) for text in sample]
    numeric = [all(re.fullmatch(r"[-+.,\deE]+ ?[a-zµ]*", f) for f in row[2:]) for row in rows]
    return len(set(map(len, rows))) == 1 and statistics.mean(numeric) > 0.5


def all_numbers(fields: list[str]) -> bool:
    return all(map(is_number, fields))
