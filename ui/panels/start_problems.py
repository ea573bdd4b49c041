"""Explaining why a run cannot start, with a button for each thing that the user can do about it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cogsim.data.domains.trials.questions import ColumnsInDoubt
from cogsim.errors import InputError, Question
from cogsim.session.faults import InternalError
from cogsim.session.workspace import StartCancelled
from cogsim.ui.panels.status import Banner


def tell_with_remedies(
    banner: Banner,
    problem: InputError,
    *,
    ask_about_columns: Callable[[], None],
    set_parameters: Callable[[dict[str, Any]], None],
    try_again: Callable[[], None],
) -> None:
    """Show `problem` in the banner, with buttons that call whichever of the three functions can solve it."""
    if isinstance(problem, ColumnsInDoubt):
        banner.tell(InputError(problem.brief), {"Columns…": ask_about_columns})
    elif isinstance(problem, Question) and problem.parameter:
        question = str(problem).partition(" Say which")[0]  # the rest says how to answer on the command line
        answers = {each.capitalize(): partial(set_parameters, {problem.parameter: each}) for each in problem.answers}
        banner.tell(f"{question} Which is it?", answers)
    elif isinstance(problem, InternalError | StartCancelled):
        banner.tell(problem, {"Try again": try_again})
    else:
        banner.tell(problem)
