"""Which models suit some stimuli. The worker's, with no Qt."""

from dataclasses import replace
from typing import NamedTuple

from cogsim import models, progress
from cogsim.data.domains import arguments, trees
from cogsim.data.domains.choices import is_pairs
from cogsim.data.domains.corpora import as_list
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.trials.conditioning import is_design
from cogsim.data.headings import IN_CONDITIONING, bare
from cogsim.data.table import Table
from cogsim.engine.protocol import TEXTS, Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.session.workbench import Workbench, refusal


class Fitting(NamedTuple):
    data: Table
    made_for: list[Model]
    able: list[Model]  # the others that can take the stimuli


def fitting(data: Table) -> Fitting:
    kinds, able = kinds_like(data), list[Model]()
    for done, model in enumerate(models.REGISTRY.values()):
        progress.report("Trying each model", done, len(models.REGISTRY))
        if (model.background and model.stimuli in kinds) or not refusal(model, data):
            able.append(model)
    made_for = [model for model in able if {model.stimuli, *model.other_stimuli} & {*kinds}]
    return Fitting(data, made_for, [model for model in able if model not in made_for])


def kinds_like(data: Table) -> tuple[str, ...]:
    """Those that the stimuli look like."""
    if kind := marked_kind(data):
        return {"documents": TEXTS, "labelled images": (kind, "images")}.get(kind, (kind,))
    if any(IN_CONDITIONING.get(bare(name)) == "outcome" for name in data.column_names) and data.label is None:
        return "trials", "points"
    if data.row_names == data.column_names:
        return "relations", "cells"
    if all(column.is_categorical for column in data.columns):
        return "categories", "cells", "flips"
    if data.labelled().label is not None:
        return ("categories",)
    return ("values", "numbers") if len(data.columns) == 1 else ("points",) if len(data.columns) < 4 else ("cells",)


def marked_kind(data: Table) -> str:
    """Where the stimuli have a layout that only one kind has."""
    if data.reading.get("lines") or (data.column_names[1:2] == ("word",) and as_list(data) is not None):
        return "documents"
    if arguments.is_arguments(data):
        return "arguments"
    if data.picture_shape:
        return "images" if data.pixel_count == len(data.columns) else "labelled images"
    return "trials" if is_design(data) else "pairs" if is_pairs(data) else ""


def kind_for(data: Table, present: Model) -> str:
    """Of the model that the stimuli call for, if they call for another than the present one."""
    kind = marked_kind(data)
    if present.stimuli == "relations" and "stacked_along" in data.reading:  # an array with three axes
        return ""
    if kind in ("documents", "arguments"):
        return "" if kind == "documents" and present.takes_text else kind
    # A square matrix, or one with numbered columns, is nothing special to these.
    easygoing = (present.takes_text or present.stimuli in ("relations", "cells", "bags")) and not data.image_shape
    if (easygoing or present.stimuli == "objects") and not refusal(present, data):
        return ""
    return "" if (kind, present.stimuli) == ("images", "labelled images") else kind


def given_to(model: Model, data: Table, work: Workbench) -> Setup:
    """A background stays. If it does not fit the stimuli that is told of, and it may yet be replaced."""
    work.switch(model)
    return replace(work.bench.setup, data=data) if model.background else Setup(model, data, model.params())


def place(data: Table, of_trials: bool, work: Workbench) -> tuple[Setup, str]:
    """Stay with the present model if it suits the stimuli. Otherwise switch to one that does, and say why."""
    present = work.model
    kind = "trials" if of_trials else kind_for(data, present)
    for own in (each for each in models.REGISTRY.values() if each.background and each.stimuli == kind):
        return given_to(own, data, work), f"The model is now {own.title}." * (own is not present)
    candidates = sorted([present, *models.REGISTRY.values()], key=lambda model: bool(kind) and model.stimuli != kind)
    if present.stimuli in (*NOTATIONS, "pairs", "relations") and not kind:
        candidates = [present]  # it was surely meant for this one, and some model takes anything
    model = next((model for model in candidates if not refusal(model, data)), None)
    if model is None:
        raise refusal(present, data) or InputError("No model can take these stimuli.")
    reason = f"It is made for {kind}." if model.stimuli == kind else refusal(present, data)
    news = f"The model is now {model.title}. {reason} Ctrl+Z restores its stimuli."
    return given_to(model, data, work), "" if model is present else news


def role_for(table: Table, model: Model) -> str:
    """Of a file that is plainly a further input."""
    return next((role for role, is_it in model.background.items() if is_it(table)), "tree" * trees.is_tree(table))
