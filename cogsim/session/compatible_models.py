"""Finding the models that suit a table of stimuli, and choosing the one that a newly opened file should go to.

A kind of stimuli, such as 'points' or 'trials', is one of the words that a model declares as its `stimuli`.
"""

from dataclasses import replace
from typing import NamedTuple

from cogsim import models, progress
from cogsim.data.domains import arguments, trees
from cogsim.data.domains.choices import rows_match_columns
from cogsim.data.domains.corpora import as_word_list
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.trials.conditioning import is_design
from cogsim.data.headings import ROLES_IN_CONDITIONING, normalised_heading
from cogsim.data.table import Table
from cogsim.engine.protocol import TEXT_STIMULI, Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.session.workbench import Workbench, reason_for_refusal


class CompatibleModels(NamedTuple):
    """The models that can take some stimuli, divided into those that were designed for their kind and the rest."""

    data: Table
    made_for: list[Model]
    others: list[Model]  # the other models that can take the stimuli


def find_compatible_models(data: Table) -> CompatibleModels:
    """Try every model on these stimuli, and return those that can take them.

    A model that also needs background knowledge, such as a graph, counts if the stimuli look like the kind it takes.
    """
    kinds = plausible_kinds(data)
    accepting = []
    for done, model in enumerate(models.REGISTRY.values()):
        progress.report("Trying each model", done, len(models.REGISTRY))
        if (model.background and model.stimuli in kinds) or not reason_for_refusal(model, data):
            accepting.append(model)
    made_for = [model for model in accepting if {model.stimuli, *model.other_stimuli} & {*kinds}]
    return CompatibleModels(data, made_for, [model for model in accepting if model not in made_for])


def plausible_kinds(data: Table) -> tuple[str, ...]:
    """Return the kinds of stimuli, such as 'points', that a table's layout, headings and columns make plausible."""
    if kind := unmistakable_kind(data):
        return {"documents": TEXT_STIMULI, "labelled images": (kind, "images")}.get(kind, (kind,))
    if (
        any(ROLES_IN_CONDITIONING.get(normalised_heading(name)) == "outcome" for name in data.column_names)
        and data.label is None
    ):
        return "trials", "points"
    if data.row_names == data.column_names:
        return "relations", "cells"
    if all(column.is_categorical for column in data.columns):
        return "categories", "cells", "flips"
    if data.with_inferred_label().label is not None:
        return ("categories",)
    if len(data.columns) == 1:
        return "values", "numbers", "points"
    return ("points",) if len(data.columns) < 4 else ("cells",)


def unmistakable_kind(data: Table) -> str:
    """Return the kind of stimuli, such as 'images', if no other kind is laid out like this table, and otherwise ''."""
    if data.reading.get("lines") or (data.column_names[1:2] == ("word",) and as_word_list(data) is not None):
        return "documents"
    if arguments.is_arguments(data):
        return "arguments"
    if data.picture_shape:
        return "images" if data.pixel_count == len(data.columns) else "labelled images"
    if is_design(data):
        return "trials"
    return "pairs" if rows_match_columns(data) else ""


def required_kind(data: Table, present: Model) -> str:
    """Return the kind of stimuli, such as 'images', whose models should be tried first on a newly opened table.

    Return '' if the model that is `present` in the window should be tried first instead.
    """
    kind = unmistakable_kind(data)
    if present.stimuli == "relations" and "stacked_along" in data.reading:  # an array with three axes
        return ""
    if kind == "documents" and present.takes_text:
        return ""
    if kind in ("documents", "arguments"):
        return kind
    # To these models, a square matrix or one with numbered columns is an ordinary table, and not pairs or images.
    takes_matrices = (present.takes_text or present.stimuli in ("relations", "cells", "bags")) and not data.image_shape
    if (takes_matrices or present.stimuli == "objects") and not reason_for_refusal(present, data):
        return ""
    if kind == "images" and present.stimuli == "labelled images":
        return ""
    return kind


def switch_with_stimuli(model: Model, data: Table, work: Workbench) -> Setup:
    """Make this the window's current model, and return the settings for running it on `data` with default parameters.

    A model that needs background knowledge, such as a graph, keeps that and its other settings instead. If they do not
    fit the new stimuli, that is reported when the run starts, and the user can then replace them.
    """
    work.switch(model)
    if model.background:
        return replace(work.workspace.setup, data=data)
    return Setup(model, data, model.params())


def choose_model_for(data: Table, of_trials: bool, work: Workbench) -> tuple[Setup, str]:
    """Choose a model for newly opened stimuli, and make it the window's current model. The present one is kept if it
    suits.

    Return the new setup, and a message that explains the switch, which is empty if there was none. `of_trials` says
    that the table is known to hold conditioning trials. InputError is raised if no suitable model can take the stimuli.
    """
    present = work.model
    kind = "trials" if of_trials else required_kind(data, present)
    # A model that needs a background input refuses any stimuli alone, so it is chosen by their kind without a trial.
    model = next((each for each in models.REGISTRY.values() if each.background and each.stimuli == kind), None)
    if model is not None:
        return switch_with_stimuli(model, data, work), "" if model is present else f"The model is now {model.title}."

    candidates = [present, *models.REGISTRY.values()]
    if kind:
        candidates.sort(key=lambda each: each.stimuli != kind)  # those made for this kind come first
    elif present.stimuli in (*NOTATIONS, "pairs", "relations"):
        # The file was surely meant for this model, so its refusal is more use than some model that takes any table.
        candidates = [present]
    model = next((each for each in candidates if not reason_for_refusal(each, data)), None)
    if model is None:
        raise reason_for_refusal(present, data) or InputError("No model can take these stimuli.")
    reason = f"It is made for {kind}." if model.stimuli == kind else reason_for_refusal(present, data)
    message = f"The model is now {model.title}. {reason} Ctrl+Z restores its stimuli."
    return switch_with_stimuli(model, data, work), "" if model is present else message


def input_role_for(table: Table, model: Model) -> str:
    """Return a table's use, such as 'graph' or 'tree', if it is plainly background knowledge, or '' for stimuli."""
    for role, has_role in model.background.items():
        if has_role(table):
            return role
    return "tree" if trees.is_tree(table) else ""
