"""A file as text, if it is not too large."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from cogsim.data import limits
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError

# A short file fits dozens of code pages, so any other must be named.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
NOT_ASCII = re.compile(r"\w{0,12}[^\0-\x7f]\w{0,12}")
CHUNK = 2**22  # bytes


def text_in(path: Path, report: ReadReport) -> str:
    report.takes("encoding")
    check_size(path, report.source)
    content, given = path.read_bytes(), report.options.encoding
    encoding = given or encoding_of(content)
    refusal = InputError(
        f"{report.source} is not text in {given or 'UTF-8, UTF-16 or Windows-1252'}. "
        "Save it as CSV in UTF-8, or give its encoding.",
        "encoding",
    )
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise refusal from None
    if "\0" in text:
        raise refusal
    report.found["encoding"] = encoding.removesuffix("-sig")
    if not given and encoding == "cp1252" and (word := NOT_ASCII.search(text)):
        report.doubts.append(f"Read as Windows-1252. If '{word[0]}' is not as typed, give the encoding.")
    return normalised(text)


def encoding_of(content: bytes) -> str:
    from chardet import detect

    found = detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1, compat_names=False)
    return found["encoding"] or "utf-8"  # it gives none for a heading such as BMI, which is how a bitmap begins


def normalised(text: str) -> str:
    """With one kind of line end, accents joined to their letters, and no byte-order mark."""
    return io.StringIO(unicodedata.normalize("NFC", text.removeprefix("\ufeff")), newline=None).read()


def check_size(path: Path, source: str) -> None:
    """By counting line ends and separators, which is a hundred times as fast as reading the cells."""
    size, lines, gaps = path.stat().st_size, 0, 0
    limits.check_bytes(source, size, limits.MOST_BYTES, "Save a part of it, and open that.")
    if size < limits.MOST_ROWS:
        return
    with path.open("rb") as file:
        chunks = unquoted(iter(partial(file.read, CHUNK), b""))
        first = next(chunks)
        end, gap = max((b"\n", b"\r"), key=first.count), max((b" ", b",", b";", b"\t", b"|"), key=first.count)
        aligned = gap == b" " and b"  " in first  # so that counting spaces would not count cells
        for chunk in chain([first], chunks):
            lines, gaps = lines + chunk.count(end), gaps + (0 if aligned else chunk.count(gap))
    limits.check_cells(source, max(lines, 1), 1 + gaps // max(lines, 1))


def unquoted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """With what is between quotation marks made zero."""
    inside = False
    for chunk in chunks:
        if inside or b'"' in chunk:
            codes = np.frombuffer(chunk, np.uint8)
            quoted = np.logical_xor.accumulate(codes == ord('"')) ^ inside
            chunk, inside = (codes * ~quoted).tobytes(), bool(quoted[-1])
        yield chunk
