"""Finding the column of a table that holds category labels, and removing it for a model that does not use labels."""

from dataclasses import replace

from cogsim.data.table import Table
from cogsim.errors import InputError


def find_label_column(data: Table) -> int | None:
    """Return the index of the column that holds the category label, or None if there is none.

    It is the column that is declared as the label or, failing that, a last column that is text or is headed as a label.
    """
    if data.label is None and data.pixel_count < len(data.columns) and data.columns[-1].role != "stimulus":
        return len(data.columns) - 1
    return data.label


def without_label(data: Table, notes: list[str] | None = None) -> Table:
    """Return the table without its label column, if it has one, and say in `notes` that the label is not used."""
    if (label := find_label_column(data)) is None:
        return data
    if len(data.columns) == 1:
        raise InputError(f"{data.source} has only a label. It needs pixels or other columns too.")
    if notes is not None:
        notes.append(f"The label '{data.columns[label].name}' is not used.")
    return replace(data.without_columns([label]), image_shape=data.picture_shape)
