"""A file that a user named, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from icnsim.errors import InputError
from icnsim.names import parse

OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
    ".zstd": zstd.open,
}
LONGEST_LINE = 1_000_000
CELL_ERROR = r"#([A-Z/0]+[!?]|N/A)"  # A spreadsheet's.
COMMENT = re.compile(rf"\s*(?!{CELL_ERROR}([,;\t]|$))(#|//)")


class Line(NamedTuple):
    number: int
    text: str


def split_source(source: str | os.PathLike[str]) -> tuple[Path, dict[str, Any]]:
    """The path and the options of `path:key=value,...`. A path may hold colons of its own."""
    text = os.fspath(source)
    cuts = [at for at, character in enumerate(text) if character == ":"]
    for cut in [len(text), *reversed(cuts)]:
        if os.path.exists(path := os.path.expanduser(text[:cut])):  # noqa: PTH110, PTH111
            return Path(path), parse(Path(path).name.replace(":", "") + text[cut:])[1]
    return Path(text), {}


def open_compressed(path: Path, mode: str) -> IO[bytes]:
    return OPENERS.get(path.suffix.lower(), open)(path, mode)


def shorten(value: object) -> str:
    """A value in quotes, of a length that suits a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


class File:
    """Can be read any number of times. Its `name` and `suffix` are those without compression."""

    def __init__(
        self, path: str | os.PathLike[str], encoding: str = "utf-8", most_bytes: int = 10**12
    ) -> None:
        self.path, self.most_bytes = Path(path), most_bytes
        self.compressed = self.path.suffix.lower() in OPENERS
        self.name = (self.path.stem if self.compressed else self.path.name).lower()
        self.suffix = Path(self.name).suffix
        try:
            self.encoding = codecs.lookup(encoding).name
            "".encode(encoding)
        except LookupError:
            raise self.error(f"unknown encoding {encoding!r}") from None
        if not os.path.isfile(path):  # noqa: PTH113
            exists = os.path.exists(path)  # noqa: PTH110
            raise self.error("this is not a regular file" if exists else "no such file")
        self._check_size(self.path.stat().st_size)

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with open_compressed(self.path, "rb") as stream:
                yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            cause = getattr(error, "strerror", None) or f"damaged or cut short ({error})"
            raise self.error(cause) from None

    def read_bytes(self) -> bytes:
        data = io.BytesIO()
        with self.binary() as stream:
            while data.write(stream.read(2**22)):
                self._check_size(data.tell())
        return data.getvalue()

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[IO[str]]:
        try:
            with self.binary() as stream, io.TextIOWrapper(stream, self.encoding, errors) as text:
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def pieces(self, size: int, errors: str = "strict") -> Iterator[str]:
        """The text in pieces of about `size` characters, cut after a line's end, which is `\\n`."""
        with self.text(errors) as text:
            total = 0
            while piece := text.read(size):
                rest = text.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    if "\0" in piece:
                        raise self._not_text()
                    raise self.error(f"a line is longer than {LONGEST_LINE:,} characters")
                total += len(piece) + len(rest)
                self._check_size(total)
                yield unicodedata.normalize("NFC", piece + rest).replace("\ufeff", "")

    def blocks(self, size: int) -> Iterator[str]:
        """Pieces of sound text, of which the last ends a line too."""
        for piece in self.pieces(size):
            if "\0" in piece:
                raise self._not_text()
            yield piece if piece.endswith("\n") else piece + "\n"

    def lines(self, comments: bool = False) -> Iterator[Line]:
        """Stripped lines, without those that are blank or hold only separators."""
        numbers = count(1)
        for block in self.blocks(2**14):
            for text, number in zip(block[:-1].split("\n"), numbers, strict=False):
                bare = text.strip().strip(',;"\t ')
                if bare and (comments or not COMMENT.match(text)):
                    yield Line(number, text.strip(" ").rstrip())

    def _not_text(self) -> InputError:
        return self.error(
            f"this is not {self.encoding} text: save it as UTF-8, or name its encoding"
            " (FILE:encoding=utf-16, FILE:encoding=cp1252) or, if it is binary, its --format"
        )

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes > self.most_bytes:
            raise self.error(f"larger than the limit of {self.most_bytes // 10**6:,} MB")
