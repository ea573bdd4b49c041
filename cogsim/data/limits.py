"""The largest data that cogsim accepts. Readers check a file's size against these limits before they load it."""

from cogsim.errors import InputError

MAX_CELLS = 25_000_000  # in one table; each pixel of an image counts as a cell
MAX_ROWS = 2_000_000
MAX_COLUMNS = 512 * 512
MAX_PIXELS = 64_000_000  # of one image, before it is resized
MAX_BYTES = 400 * 10**6  # of a text file, or of a workbook unpacked
MAX_BYTES_LOADED_WHOLE = 8 * MAX_CELLS + 10**6  # of an unpacked R file, or MATLAB struct or cell array


def check_cells(source: str, rows: int, columns: int, advice: str = "Save a part of it, and open that.") -> None:
    """Raise an InputError, which ends with `advice`, if a table of this many rows and columns is too large.

    The limit on rows applies to the columns too, since the table may yet be transposed.
    """
    if rows * columns > MAX_CELLS or max(rows, columns) > MAX_ROWS:
        raise InputError(
            f"{source} has {rows:,} × {columns:,} cells. cogsim takes {MAX_CELLS:,} in all, "
            f"and {MAX_ROWS:,} each way. {advice}"
        )


def check_columns(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and cogsim takes {MAX_COLUMNS:,}. "
            f"If they are the items, read it with transpose."
        )


def check_bytes(source: str, size: int, limit: int, advice: str) -> None:
    """Raise an InputError, which ends with `advice`, if `size` exceeds `limit`. Both are in bytes."""
    if size > limit:
        raise InputError(f"{source} holds {size / 1e6:,.0f} MB, and cogsim takes {limit / 1e6:,.0f} MB. {advice}")
