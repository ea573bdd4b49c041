"""Saving an edited table as its differences from the table before it, since one drag of a point makes hundreds."""

import numpy as np

from cogsim.data.limits import check_cells
from cogsim.engine.storage.archive import Json


def as_changes(table: Json, earlier: Json) -> Json:
    """Return the JSON of a table without the fields and the rows that it shares with the earlier table's JSON.

    If either table was withheld, or they have different numbers of columns, the table is returned whole.
    """
    if "values" not in table or "values" not in earlier or table["values"].shape[1] != earlier["values"].shape[1]:
        return table
    values, earlier_values = table["values"], earlier["values"]
    is_changed = np.ones(len(values), dtype=bool)
    shared = min(len(values), len(earlier_values))
    is_changed[:shared] = (values[:shared].view(np.int64) != earlier_values[:shared].view(np.int64)).any(1)
    fields = {name: value for name, value in table.items() if name != "values" and value != earlier[name]}
    rows = np.flatnonzero(is_changed)
    return fields | {"rows": len(values), "changed_rows": rows.tolist(), "changed_values": values[rows].tolist()}


def with_changes_applied(changes: Json, earlier: Json) -> Json:
    """Return the whole JSON of a table, given what `as_changes` made of it and the earlier table's whole JSON."""
    if "changed_rows" not in changes:
        return changes
    shape = changes["rows"], earlier["values"].shape[1]
    check_cells("An edited table", *shape)
    values = np.full(shape, np.nan)
    values[: len(earlier["values"])] = earlier["values"][: len(values)]
    values[changes["changed_rows"]] = np.reshape(changes["changed_values"], (-1, shape[1]))
    return {name: changes.get(name, value) for name, value in earlier.items()} | {"values": values}


def stimuli_as_changes(stimuli: Json, earlier: Json) -> Json:
    """Apply `as_changes` to the "data" and to each of the "inputs" of a run."""
    inputs = {role: as_changes(table, earlier["inputs"].get(role, {})) for role, table in stimuli["inputs"].items()}
    return {"data": as_changes(stimuli["data"], earlier["data"]), "inputs": inputs}


def stimuli_with_changes_applied(changes: Json, earlier: Json) -> Json:
    """Undo `stimuli_as_changes`."""
    inputs = {
        role: with_changes_applied(table, earlier["inputs"].get(role, {})) for role, table in changes["inputs"].items()
    }
    return {"data": with_changes_applied(changes["data"], earlier["data"]), "inputs": inputs}
