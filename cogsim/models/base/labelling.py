"""The label, for a model that has no use for one or needs to find it."""

from dataclasses import replace

from cogsim.data.table import Table
from cogsim.errors import InputError


def label_in(data: Table) -> int | None:
    """The column with that role or, failing that, a last one that is text or is headed as a label."""
    could_be_last = data.pixel_count < len(data.columns) and data.columns[-1].role != "stimulus"
    return len(data.columns) - 1 if data.label is None and could_be_last else data.label


def unlabelled(data: Table, notes: list[str] | None = None) -> Table:
    if (label := label_in(data)) is None:
        return data
    if len(data.columns) == 1:
        raise InputError(f"{data.source} has only a label. It needs pixels or other columns too.")
    if notes is not None:
        notes.append(f"The label '{data.columns[label].name}' is not used.")
    return replace(data.without_columns([label]), image_shape=data.picture_shape)
