"""The shelf: the user's own sets of stimuli, each with a name, whether a model has it open or it has been put aside."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from cogsim.data.matching import is_same_table
from cogsim.engine.protocol import Model
from cogsim.session.workspace import Workspace


class StimulusSet(NamedTuple):
    """An entry in the list of the project's stimuli. Its name and its model identify it."""

    name: str
    model: Model  # the model whose runs it has
    title: str  # its name, with the model's title if another set has the same name
    is_open: bool  # whether it is the one on screen


def listed_sets(workspaces: Sequence[Workspace], shown: Workspace) -> list[StimulusSet]:
    """Return the named sets of stimuli among these workspaces, in order of name.

    A set that was given to several models is listed once, until one of them edits it.
    """
    distinct: list[Workspace] = []
    for workspace in sorted(workspaces, key=lambda each: each.setup.model is not shown.setup.model):
        is_repeat = any(
            each.stimuli_name == workspace.stimuli_name and is_same_table(each.setup.data, workspace.setup.data)
            for each in distinct
        )
        if workspace.stimuli_name and not is_repeat:
            distinct.append(workspace)
    names = [each.stimuli_name for each in distinct]
    sets = []
    for workspace in distinct:
        name, model = workspace.stimuli_name, workspace.setup.model
        title = f"{name} ({model.title})" if names.count(name) > 1 else name
        sets.append(StimulusSet(name, model, title, workspace is shown))
    return sorted(sets, key=lambda each: each.title.casefold())


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name or, if it is taken, the name followed by the first number from 2 that makes it new."""
    numbered = (f"{name} {number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)
