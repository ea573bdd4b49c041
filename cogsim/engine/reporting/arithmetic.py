"""What is drawn to explain a decision: its bars, its equation, its options' items, and the states that it compares."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.decision import ACCEPT, Decision, format_number, percent
from cogsim.engine.history import Intervention
from cogsim.engine.protocol import ModelView, Scene
from cogsim.figures import Axis, Figure, Matrix, Text

MAX_OPTIONS_WITH_ITEMS = 50


def heading_of(column: str) -> str:
    """Return the heading that one of `Decision.columns` has on screen, where a "fit" is called a likelihood."""
    return f"{column.removesuffix('fit')}likelihood" if column.split()[-1:] == ["fit"] else column


def columns_with_bars(decision: Decision) -> list[int]:
    """Return the indices of the decision's columns that are drawn as bars. With none, it has only its table."""
    if decision.is_bayes_rule:
        return list(range(len(decision.columns)))
    return [index for index, name in enumerate(decision.columns) if name in (decision.bars or ("chance",))]


def equation_of(decision: Decision, option: int | None = None) -> str:
    """Return the decision's arithmetic as a line in words and a line of numbers, or "" if it has none.

    Bayes' rule is written out for `option`, or else for the one that was chosen, or else for the most probable.
    """
    if decision.equation or not decision.is_bayes_rule:
        return decision.equation
    prior, likelihood, posterior = decision.table.T[:3]
    if option is None:
        option = int(posterior.argmax()) if decision.chosen is None else decision.chosen
    product = f"{format_number(prior[option])} × {format_number(likelihood[option])}"
    return (
        "prior × likelihood ÷ sum of such products = posterior\n"
        f"{decision.options[option]}:  {product} ÷ {format_number(prior @ likelihood)} = {percent(posterior[option])}"
    )


def items_of_options(chains: ChainSet) -> list[np.ndarray]:
    """Return the rows of the data that each option of the last decision stands for, apart from the decision's own."""
    decision, state = chains.shown_chain.decision, chains.shown_chain.current.state
    if decision is None:
        return []
    return [
        np.setdiff1d(chains.algorithm.rows_of_option(state, group, decision.within), decision.items)
        if group is not None
        else np.empty(0, dtype=int)
        for group in decision.groups[:MAX_OPTIONS_WITH_ITEMS]
    ]


def states_compared(chains: ChainSet) -> list[Figure]:
    """Return small figures of the two states that the last decision compares, or none if it does not.

    A proposal that was rejected has left no trace, so the decision is made again on a copy, and forced to accept it.
    That works alike for every sampler. The view is the first of the model's that shows the states to differ.
    """
    after = chains.shown_chain
    decision = after.decision
    if decision is None or not decision.compares:
        return []
    made_at = after.position.decisions - 1
    before = after.rewound(made_at)
    titles = "Before", "After"
    if decision.compares == "proposal":
        titles = ("Present ✓", "Proposed") if decision.is_rejected_proposal else ("Before", "Proposed ✓")
        if ACCEPT not in decision.forceable_options:  # the proposed state is impossible
            return []
        if decision.is_rejected_proposal:
            accepting = Intervention(made_at, "choose", (ACCEPT,), "")
            after = Chain.starting_at(chains.algorithm, before.checkpoint(), accepting)
            after.run_to(made_at + 1)
    for view in chains.setup.views:
        first = figure_of_state(view, before)
        second = figure_of_state(view, after) if first else None
        if first and second and not look_alike(first, second):
            return [as_thumbnail(first, titles[0]), as_thumbnail(second, titles[1])]
    return []


class NeedsPosterior(Exception):
    """Stops a view that turns out to show the posterior, and not one state."""


def figure_of_state(view: ModelView, chain: Chain) -> Figure | None:
    """Draw a view of a chain's present state, or return None if the view needs more than that state."""

    def refuse() -> None:
        raise NeedsPosterior

    try:
        return view.figure(Scene(chain.algorithm, chain.current.state, refuse, None, ""))
    except NeedsPosterior:
        return None


def look_alike(first: Figure, second: Figure) -> bool:
    def arrays(figure: Figure) -> list[Any]:
        fields = (value for mark in figure.marks for value in vars(mark).values())
        return [value.tobytes() for value in fields if isinstance(value, np.ndarray)]

    return arrays(first) == arrays(second)


def as_thumbnail(figure: Figure, title: str) -> Figure:
    """Return the figure without its axes, colour bar and text, for which a small picture has no room."""
    marks = [replace(mark, label="") if isinstance(mark, Matrix) else mark for mark in figure.marks]
    marks = [mark for mark in marks if not isinstance(mark, Text)]
    x, y = Axis("", figure.x.limits), Axis("", figure.y.limits)
    return Figure(title, x, y, marks, square=figure.square, names=figure.names)
