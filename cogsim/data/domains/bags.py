"""The tables of counts that the editor starts from, for the models of bags of marbles and of objects' parts."""

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table


def blank_bags() -> Table:
    """Return four empty bags, with a column to count the marbles of each of two colours."""
    return Table(np.zeros((4, 2)), (Column("blue"), Column("orange")), source="your bags")


def blank_objects() -> Table:
    """Return a starting table of part counts for the editor: four objects, each with its own part and category."""
    columns = (
        *(Column(f"part {index + 1}") for index in range(4)),
        Column("category", "categorical", "label", ("A", "B", "C", "D")),
    )
    return Table(np.column_stack([np.eye(4), np.arange(4)]), columns, source="your objects")
