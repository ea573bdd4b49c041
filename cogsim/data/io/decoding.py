"""Reading a file as text: checking that it is not too large, detecting its encoding, and normalising it."""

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

# Only these are detected. A short file is valid in dozens of encodings, so the user must name any other.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
NOT_ASCII = re.compile(r"\w{0,12}[^\0-\x7f]\w{0,12}")
CHUNK_BYTES = 2**22
MAX_BYTES_COUNTED = 2**26  # the size of a longer file's table is estimated from this much of it


def read_decoded(path: Path, report: ReadReport, is_json: bool = False) -> str:
    """Return a file's normalised text, decoded with the option `encoding` or else with the one that is detected."""
    report.accept_options("encoding")
    check_size(path, report.source, is_json)
    content = path.read_bytes()
    given = report.options.encoding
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
    # chardet finds no encoding if the first heading is one such as BMI, because bitmap files begin with BM.
    return found["encoding"] or "utf-8"


def normalised(text: str) -> str:
    """Return the text with Unix line endings, accents joined to their letters (NFC), and no byte-order mark."""
    return io.StringIO(unicodedata.normalize("NFC", text.removeprefix("\ufeff")), newline=None).read()


def check_size(path: Path, source: str, is_json: bool) -> None:
    """Raise an InputError if a text file has too many bytes or cells, without parsing it.

    Cells are estimated by counting separators, which is a hundred times as fast as reading them. For a long file, the
    count is extrapolated from its start.
    """
    size = path.stat().st_size
    limits.check_bytes(source, size, limits.MAX_BYTES, "Save a part of it, and open that.")
    if size < limits.MAX_ROWS:
        return
    with path.open("rb") as file:
        chunks = with_quoted_text_zeroed(
            islice(iter(partial(file.read, CHUNK_BYTES), b""), MAX_BYTES_COUNTED // CHUNK_BYTES)
        )
        rows, cells = count_records_and_values(chunks) if is_json else count_lines_and_cells(chunks)
    whole_rows = max(rows, 1) * max(size, MAX_BYTES_COUNTED) // MAX_BYTES_COUNTED
    limits.check_cells(
        source if size <= MAX_BYTES_COUNTED else f"By its start, {source}", whole_rows, cells // max(rows, 1)
    )


def count_lines_and_cells(chunks: Iterator[bytes]) -> tuple[int, int]:
    """Estimate the numbers of lines and of cells in delimited text, taking its commonest separator as the true one."""
    first = next(chunks)
    line_end = max((b"\n", b"\r"), key=first.count)
    separator = max((b" ", b",", b";", b"\t", b"|"), key=first.count)
    lines = separators = 0
    for chunk in chain([first], chunks):
        lines += chunk.count(line_end)
        separators += count_space_separators(chunk) if separator == b" " else chunk.count(separator)
    return lines, max(lines, 1) + separators


def count_space_separators(chunk: bytes) -> int:
    """Count the runs of spaces that follow a word, which separate cells. Spaces that begin a line do not count."""
    codes = np.frombuffer(chunk, np.uint8)
    return int(np.count_nonzero((codes[1:] == ord(" ")) & ((codes[:-1] > ord(" ")) | (codes[:-1] == 0))))


def count_records_and_values(chunks: Iterator[bytes]) -> tuple[int, int]:
    """Estimate the numbers of records and of values in JSON text, by counting its opening braces and colons.

    Nested records count too, since all of them would be loaded.
    """
    counts = [(chunk.count(b"{"), chunk.count(b":")) for chunk in chunks]
    return sum(records for records, _ in counts), sum(values for _, values in counts)


def with_quoted_text_zeroed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield a file's chunks with the bytes between quotation marks set to zero, so separators there are not counted."""
    inside = False
    for chunk in chunks:
        if inside or b'"' in chunk:
            codes = np.frombuffer(chunk, np.uint8)
            quoted = np.logical_xor.accumulate(codes == ord('"')) ^ inside
            chunk = (codes * ~quoted).tobytes()
            inside = bool(quoted[-1])
        yield chunk
