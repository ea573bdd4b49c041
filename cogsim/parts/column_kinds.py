"""The parameter `column_kinds`, by which a model is told to take some columns as another kind than the data declare.

A column's kind decides its likelihood. As this is a parameter, two models can treat the same table differently, and a
study can compare them.
"""

import csv
import io
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import AfterValidator

from cogsim.data.columns import ModelledKind
from cogsim.data.table import Table
from cogsim.engine.params import Control
from cogsim.errors import InputError, unknown_name_error

NAME = "column_kinds"
MODELLED_KINDS: tuple[ModelledKind, ...] = get_args(ModelledKind)
MAX_COUNT = 1e9  # above this, the log gamma of a cluster's total has too few digits left


def kinds_in(text: str) -> dict[str, ModelledKind]:
    """Parse text such as 'errors=count, when=time'. An entry whose heading has a comma is put in double quotes."""
    kinds = {}
    for row in csv.reader(io.StringIO(text, newline=""), skipinitialspace=True):
        for entry in filter(str.strip, row):
            heading, _, kind = (part.strip() for part in entry.rpartition("="))
            if not heading:
                raise InputError(f"{NAME} should read like 'errors=count, when=time', not '{text}'.", NAME)
            if kind not in MODELLED_KINDS:
                raise InputError(str(unknown_name_error("kind of column", kind, MODELLED_KINDS)), NAME)
            kinds[heading] = kind
    return kinds


def kinds_as_text(kinds: Mapping[str, str]) -> str:
    """Write the kinds of these columns as `kinds_in` reads them."""
    entries = []
    for heading, kind in kinds.items():
        entry = io.StringIO()
        csv.writer(entry).writerow([f"{heading}={kind}"])
        entries.append(entry.getvalue().removesuffix("\r\n"))
    return ", ".join(entries)


ColumnKinds = Annotated[
    str,
    AfterValidator(lambda text: kinds_as_text(kinds_in(text))),
    Control(
        "kinds of column",
        "Models some columns as another kind than the data declare, as in 'errors=count, size=continuous'. The kinds "
        "are categorical, count, continuous and time.",
        live=False,
        when=lambda params, data: bool(params.column_kinds),
        purpose="chooses likelihoods",
    ),
]


def reason_against_kind(data: Table, index: int, kind: ModelledKind) -> str:
    """Return a sentence that says why this column cannot be modelled as this kind, or "" if it can."""
    column, values = data.columns[index], data.values[:, index]
    if column.role == "label" and kind != "categorical":
        return f"'{column.name}' is the label, which must be categorical."
    if column.levels and kind in ("count", "continuous"):
        return f"'{column.name}' holds words, and not numbers."
    if kind == "count" and len(wrong := np.flatnonzero((values < 0) | (values % 1 > 0) | (values > MAX_COUNT))):
        holds = f"{data.cell_name(wrong[0], index)} holds {data.text(wrong[0], index)}"
        return f"{holds}, but a count is a whole number from 0 to {MAX_COUNT:,.0f}."
    return ""


def as_modelled(data: Table, params: Any, allowed: Collection[str] = MODELLED_KINDS) -> Table:
    """Return the table with the kinds that a model's `column_kinds` give its columns. It may be the same object."""
    text = getattr(params, NAME, "")
    if refused := [kind for kind in kinds_in(text).values() if kind not in allowed]:
        raise InputError(f"This model has no use for a column of {refused[0]}.", NAME)
    return _with_kinds(data, text) if text else data


@lru_cache(maxsize=8)  # so that runs with the same kinds share what is cached for a table
def _with_kinds(data: Table, text: str) -> Table:
    columns = list(data.columns)
    for heading, kind in kinds_in(text).items():
        if heading not in data.column_names:
            raise InputError(f"In {NAME}: {unknown_name_error('column', heading, data.column_names)}", NAME)
        index = data.column_names.index(heading)
        if reason := reason_against_kind(data, index, kind):
            raise InputError(reason, NAME)
        role = "" if kind == "time" else columns[index].role
        columns[index] = replace(columns[index], kind=kind, role=role, kind_is_declared=True)
    return replace(data, columns=tuple(columns))


def modelled_kinds(data: Table, params: Any) -> list[ModelledKind]:
    """Return the kind that each column is modelled as. If the model's `column_kinds` do not fit, they are ignored."""
    with suppress(InputError):
        data = as_modelled(data, params)
    return [column.modelled_as for column in data.columns]
