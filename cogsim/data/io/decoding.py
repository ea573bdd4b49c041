"""A file as text, if it is not too large."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from cogsim.data import limits
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError

# A short file fits dozens of code pages, so any other must be named.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
NOT_ASCII = re.compile(r"\w{0,12}[^\0-\x7f]\w{0,12}")
CHUNK, MOST_COUNTED = 2**22, 2**26  # bytes


def text_in(path: Path, report: ReadReport, is_json: bool = False) -> str:
    report.takes("encoding")
    check_size(path, report.source, is_json)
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


def check_size(path: Path, source: str, is_json: bool) -> None:
    """By counting marks, which is a hundred times as fast as reading the cells. A long file is judged by its start."""
    size = path.stat().st_size
    limits.check_bytes(source, size, limits.MOST_BYTES, "Save a part of it, and open that.")
    if size < limits.MOST_ROWS:
        return
    with path.open("rb") as file:
        chunks = unquoted(islice(iter(partial(file.read, CHUNK), b""), MOST_COUNTED // CHUNK))
        rows, cells = records_and_values(chunks) if is_json else lines_and_cells(chunks)
    whole_rows = max(rows, 1) * max(size, MOST_COUNTED) // MOST_COUNTED
    limits.check_cells(source if size <= MOST_COUNTED else f"By its start, {source}", whole_rows, cells // max(rows, 1))


def lines_and_cells(chunks: Iterator[bytes]) -> tuple[int, int]:
    first, lines, gaps = next(chunks), 0, 0
    end, gap = max((b"\n", b"\r"), key=first.count), max((b" ", b",", b";", b"\t", b"|"), key=first.count)
    for chunk in chain([first], chunks):
        lines += chunk.count(end)
        gaps += gaps_between_words(chunk) if gap == b" " else chunk.count(gap)
    return lines, max(lines, 1) + gaps


def gaps_between_words(chunk: bytes) -> int:
    """Several spaces in a row are one gap, and those that begin a line are none."""
    codes = np.frombuffer(chunk, np.uint8)
    return int(np.count_nonzero((codes[1:] == ord(" ")) & ((codes[:-1] > ord(" ")) | (codes[:-1] == 0))))


def records_and_values(chunks: Iterator[bytes]) -> tuple[int, int]:
    """Those that are nested count too, since all are loaded."""
    counts = [(chunk.count(b"{"), chunk.count(b":")) for chunk in chunks]
    return sum(records for records, _ in counts), sum(values for _, values in counts)


def unquoted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """With what is between quotation marks made zero."""
    inside = False
    for chunk in chunks:
        if inside or b'"' in chunk:
            codes = np.frombuffer(chunk, np.uint8)
            quoted = np.logical_xor.accumulate(codes == ord('"')) ^ inside
            chunk, inside = (codes * ~quoted).tobytes(), bool(quoted[-1])
        yield chunk
