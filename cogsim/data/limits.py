"""How much data cogsim takes. Readers check a size before they load what it describes."""

from cogsim.errors import InputError

MOST_CELLS = 25_000_000  # a pixel is a cell
MOST_ROWS = 2_000_000
MOST_COLUMNS = 512 * 512
MOST_PIXELS = 64_000_000  # of one image, before it is resized
MOST_BYTES = 400 * 10**6  # of a text file, or of a workbook unpacked
MOST_LOADED_WHOLE = 8 * MOST_CELLS + 10**6  # bytes, unpacked, of an R file or of a MATLAB struct or cell array


def check_cells(source: str, rows: int, columns: int, way_out: str = "Save a part of it, and open that.") -> None:
    """Either way round, since the items may be the columns."""
    if rows * columns > MOST_CELLS or max(rows, columns) > MOST_ROWS:
        raise InputError(
            f"{source} has {rows:,} × {columns:,} cells. cogsim takes {MOST_CELLS:,} in all, "
            f"and {MOST_ROWS:,} each way. {way_out}"
        )


def check_columns(source: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and cogsim takes {MOST_COLUMNS:,}. "
            f"If they are the items, read it with transpose."
        )


def check_bytes(source: str, size: int, most: int, way_out: str) -> None:
    if size > most:
        raise InputError(f"{source} holds {size / 1e6:,.0f} MB, and cogsim takes {most / 1e6:,.0f} MB. {way_out}")
